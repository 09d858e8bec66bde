package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Finds the helper that belongs to this agent, and makes sure that it runs on this machine. */
final class Installation {
  static final String RELEASE = Agent.class.getPackage().getImplementationVersion();
  static final boolean ON_LINUX = System.getProperty("os.name").equals("Linux");

  /** Null unless `spinney init --url` left the helper to be downloaded. */
  private static final Download DOWNLOAD = Download.describedBeside(Agent.jar());

  /** Otherwise it is PREFIX/bin/spinney, where this is PREFIX/share/spinney/spinney.jar. */
  static final Path PROGRAM =
      DOWNLOAD != null
          ? DOWNLOAD.program()
          : Agent.jar().resolveSibling("../../bin/spinney").normalize();

  /** For a command that Bazel itself starts. Its strings hold raw bytes, as Latin-1. */
  static final String PROGRAM_FOR_BAZEL =
      new String(
          PROGRAM.toString().getBytes(Charset.forName(System.getProperty("sun.jnu.encoding"))),
          ISO_8859_1);

  /** As tools/cli/commands/greet.c has it. */
  private static final int UNKNOWN_BAZEL = 1;

  /** The helper cannot be used. The message says why, and `cure` what to do about it. */
  static final class Unusable extends Exception {
    private static final long serialVersionUID = 1;

    final String cure;

    Unusable(String cause, String cure) {
      super(cause);
      this.cure = cure;
    }
  }

  /**
   * The words say which releases it knows, or warn that this host has no namespaces, or are none.
   */
  record Greeting(boolean knowsBazel, String words) {}

  private record Answer(int status, String text) {}

  /** A server asks once, and again if the helper's file has changed or the question has. */
  private static Greeting greeting;

  private static List<Object> greeted;

  private Installation() {}

  static Greeting greet(boolean tryNamespaces, Map<String, String> clientEnv) throws Unusable {
    if (!ON_LINUX) {
      throw new Unusable("Spinney runs only on Linux", "");
    }
    if (!List.of(PROGRAM.toFile().lastModified(), tryNamespaces).equals(greeted)) {
      if (DOWNLOAD != null) {
        DOWNLOAD.complete(clientEnv);
      }
      checkRelease();
      greeting = ask(tryNamespaces);
      greeted = List.of(PROGRAM.toFile().lastModified(), tryNamespaces);
    }
    return greeting;
  }

  private static void checkRelease() throws Unusable {
    String cure = "Restore it, or run `spinney init` or install Spinney again on such a machine.";
    if (!Files.exists(PROGRAM)) {
      throw new Unusable(PROGRAM + " is missing", cure);
    }
    // A shell may take a program of another architecture for a script, and fail to parse it.
    Answer answer = run(List.of("--version"));
    if (answer.status != 0 || !answer.text.startsWith("spinney ")) {
      throw new Unusable(PROGRAM + " does not run on this machine", cure);
    }
    if (!answer.text.equals("spinney " + RELEASE)) {
      throw new Unusable(
          "Bazel has loaded the agent of spinney %s, but %s is %s"
              .formatted(RELEASE, PROGRAM, answer.text),
          "Run `bazel shutdown`; if that does not help, run `spinney init` or install Spinney"
              + " again.");
    }
  }

  private static Greeting ask(boolean tryNamespaces) throws Unusable {
    List<String> words = new ArrayList<>(List.of("greet", Agent.release()));
    if (tryNamespaces) {
      words.add("--try-namespaces");
    }
    Answer answer = run(words);
    if (answer.status != 0 && answer.status != UNKNOWN_BAZEL) {
      throw new Unusable(answer.text.replaceFirst("^spinney: ", ""), "See `spinney doctor`.");
    }
    return new Greeting(answer.status == 0, answer.text);
  }

  private static Answer run(List<String> arguments) {
    ProcessBuilder builder = new ProcessBuilder(PROGRAM.toString()).redirectErrorStream(true);
    builder.command().addAll(arguments);
    try {
      Process process = builder.start();
      process.getOutputStream().close();
      String text = new String(process.getInputStream().readAllBytes(), ISO_8859_1).strip();
      return new Answer(process.onExit().join().exitValue(), text.replace('\n', ' '));
    } catch (IOException e) {
      return new Answer(-1, String.valueOf(e.getMessage()));
    }
  }
}
