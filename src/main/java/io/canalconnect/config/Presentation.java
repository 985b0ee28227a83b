package io.canalconnect.config;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.jspecify.annotations.Nullable;

/** Derives from each setting's name and description what a form needs: group, label and choices. */
public final class Presentation {
  private record Group(String title, String keys) {}

  /** A setting belongs to the first group that matches. */
  private static final List<Group> GROUPS =
      List.of(
          new Group("Canal", "(canal\\.(?!format|mq)|validate\\.).*"),
          new Group("Database", "(database|connection|stall)\\..*"),
          new Group("Topics", "(.*\\.)?topic(\\..*)?|canal\\.mq\\..*"),
          new Group("Tables and columns", "(table|column|message)\\..*"),
          new Group("Schema changes", "(schema|unsafe)\\..*"),
          new Group("Snapshot", "snapshot\\..*"),
          new Group("Records", ".*"));

  private static final Pattern CHOICE_KEY =
      Pattern.compile(".*\\.(mode|format|style|dialect|behavior|connector)");
  private static final Pattern QUOTED_WORD = Pattern.compile("`([a-z][a-z_-]*)`");

  private record Choices(List<Object> values) implements ConfigDef.Recommender {
    @Override
    public List<Object> validValues(String name, Map<String, Object> config) {
      return values;
    }

    @Override
    public boolean visible(String name, Map<String, Object> config) {
      return true;
    }
  }

  private Presentation() {}

  public static ConfigDef of(ConfigDef plain) {
    ConfigDef presented = new ConfigDef();
    for (Group group : GROUPS) {
      for (ConfigKey key : plain.configKeys().values()) {
        if (key.name.matches(group.keys) && !presented.names().contains(key.name)) {
          presented.define(
              key.name,
              key.type,
              key.defaultValue,
              key.validator,
              key.importance,
              key.documentation,
              group.title,
              presented.names().size(),
              ConfigDef.Width.NONE,
              label(key.name),
              choices(key));
        }
      }
    }
    return presented;
  }

  private static String label(String name) {
    return Character.toUpperCase(name.charAt(0)) + name.substring(1).replace('.', ' ');
  }

  /** The description of a setting with fixed choices quotes each one but perhaps the default. */
  private static ConfigDef.@Nullable Recommender choices(ConfigKey key) {
    if (!CHOICE_KEY.matcher(key.name).matches()) {
      return null;
    }
    Stream<Object> quoted =
        QUOTED_WORD.matcher(key.documentation).results().map(word -> word.group(1));
    return new Choices(
        Stream.concat(Stream.ofNullable(key.defaultValue), quoted).distinct().toList());
  }
}
