package io.canalconnect.config;

import java.util.List;
import java.util.regex.Pattern;

/**
 * What a regular expression in a setting is matched against. One that can match no such name is
 * refused: it would leave a table out, or a column unmasked, without a word.
 */
public enum NamePattern {
  TABLE("database.table", ".*\\.orders"),
  COLUMN("database.table.column", ".*\\.email");

  private static final Pattern PLAIN = Pattern.compile("[\\p{L}\\p{N}_ .-]+");

  /** Quotes, and separators other than the comma: the last two are the full-width ones. */
  private static final Pattern STRAY =
      Pattern.compile("(?<!\\\\)[\"'`;\uff0c\uff1b]|^[^(]*\\w:\\w.*,");

  private final String form;
  private final String example;

  NamePattern(String form, String example) {
    this.form = form;
    this.example = example;
  }

  public List<Pattern> list(Settings settings, String key) {
    return settings.items(key).stream().map(item -> compile(key, item)).toList();
  }

  public Pattern compile(String key, String regex) {
    Pattern pattern = Settings.pattern(key, regex);
    String plain = regex.replace("\\.", ".");
    String problem;
    if (PLAIN.matcher(plain).matches() && dots(plain) < dots(form)) {
      problem = "Give every part, or begin with .* as in " + example;
    } else if (regex.contains("\\\\.")) {
      problem = "Write one backslash before a dot; only JSON and properties files need two";
    } else if (STRAY.matcher(regex).find()) {
      problem =
          "Leave out quotes and check the separators, or put a backslash before such a sign in a name";
    } else {
      return pattern;
    }
    throw new InvalidSetting(
        key, "'%s' would match no %s. %s.".formatted(regex.strip(), form, problem));
  }

  private static long dots(String text) {
    return text.chars().filter(c -> c == '.').count();
  }
}
