package io.canalconnect.stack;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The database server that bin/install put on this machine. */
final class DatabaseProgram {
  private static final Path MYSQL_HOME = Cache.ROOT.resolve(Database.PROGRAM);
  private static final String USER = "--user=" + System.getProperty("user.name");
  private static final String SMALL_LOG = "--innodb-log-file-size=32M";

  private DatabaseProgram() {}

  static List<String> command(Path data) {
    List<String> command = new ArrayList<>(program());
    command.addAll(
        List.of("--no-defaults", USER, "--datadir=" + data, "--innodb-use-native-aio=0"));
    command.addAll(
        Database.MYSQL
            ? List.of(
                "--basedir=" + MYSQL_HOME,
                "--lc-messages-dir=" + MYSQL_HOME.resolve("share/mysql"),
                "--loose-mysqlx=OFF",
                "--performance-schema=OFF",
                Database.MYSQL_57 ? "--skip-ssl" : "--tls-version=",
                "--default-authentication-plugin=mysql_native_password",
                "--secure-file-priv=NULL")
            : List.of(SMALL_LOG));
    return command;
  }

  /** Initialised once for each server version. */
  static Path emptyDataDirectory() {
    List<String> version = new ArrayList<>(program());
    version.addAll(List.of("--no-defaults", "--version"));
    return Cache.directory(
        "database",
        Cache.run(version),
        data -> {
          if (Database.MYSQL) {
            List<String> command = command(data);
            command.add("--initialize");
            Cache.run(command);
            // It holds the server's UUID, which a replica must not share.
            Files.delete(data.resolve("auto.cnf"));
          } else {
            Cache.run(
                List.of(
                    find("mariadb-install-db"),
                    "--no-defaults",
                    USER,
                    "--datadir=" + data,
                    "--skip-test-db",
                    // Keeps the script from changing the owner of the system's PAM helper.
                    "--rpm",
                    SMALL_LOG));
          }
        });
  }

  private static List<String> program() {
    if (!Database.MYSQL) {
      return List.of(find("mariadbd"));
    }
    String mysqld = MYSQL_HOME.resolve("bin/mysqld").toString();
    // conda-forge builds these for x86-64 only.
    return System.getProperty("os.arch").equals("amd64")
        ? List.of(mysqld)
        : List.of(find("qemu-x86_64"), "-L", "/usr/x86_64-linux-gnu", mysqld);
  }

  private static String find(String name) {
    return Stream.of((System.getenv("PATH") + ":/usr/sbin").split(File.pathSeparator))
        .map(directory -> Path.of(directory, name))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(name + " is missing: bin/test installs it"))
        .toString();
  }
}
