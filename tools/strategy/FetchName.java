package spinney;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A repository by its canonical name, or a module extension as "//:file.bzl%name". */
record FetchName(String name, boolean extension) {
  private static final Pattern REPOSITORY = Pattern.compile("repository @*(.*)");
  private static final Pattern EXTENSION = Pattern.compile("module extension (\\S+) in (.*)");

  static FetchName ofRepository(String name) {
    return new FetchName(name, false);
  }

  /** Bazel spells the main repository's labels with and without "@@". */
  static FetchName ofExtension(String name) {
    return new FetchName(name.replaceFirst("^@+//", "//"), true);
  }

  /** From the words with which a WorkspaceRuleEvent says who caused it. */
  static FetchName ofContext(String context) {
    Matcher repository = REPOSITORY.matcher(context);
    if (repository.matches()) {
      return ofRepository(repository.group(1));
    }
    Matcher extension = EXTENSION.matcher(context);
    if (extension.matches()) {
      return ofExtension(extension.group(2) + "%" + extension.group(1));
    }
    return ofExtension(context.replaceFirst("^module extension ", ""));
  }

  String label() {
    if (extension) {
      return name;
    }
    boolean fromBzlmod = name.contains("+") || name.contains("~");
    return (fromBzlmod ? "@@" : "@") + name;
  }

  /** One component of a path. */
  String folder() {
    return extension ? "extension-" + name.replace('/', '!') : "@" + name;
  }
}
