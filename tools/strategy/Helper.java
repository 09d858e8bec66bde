package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.devtools.build.lib.events.EventKind;
import java.io.BufferedReader;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One run of `spinney strategy`. tools/cli/commands/strategy.c describes the conversation. */
final class Helper implements AutoCloseable {
  /** PREFIX/bin/spinney, where this is PREFIX/share/spinney/spinney.jar. */
  static final String PROGRAM =
      Path.of(URI.create(Helper.class.getProtectionDomain().getCodeSource().getLocation() + ""))
          .resolveSibling("../../bin/spinney")
          .normalize()
          .toString();

  /** Bazel cancels an action by an interrupt, which a thread that reads a pipe does not notice. */
  private static final ExecutorService READERS =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("spinney-", 0).daemon().factory());

  private static final Map<String, EventKind> KINDS =
      Map.of("error", EventKind.ERROR, "warning", EventKind.WARNING, "note", EventKind.INFO);
  private static final int CLEAN_UP_SECONDS = 10;

  record Message(EventKind kind, String text) {}

  /** What the helper said, and then its numbers; or null for those, if it ended first. */
  record Reply(List<Message> messages, long[] numbers) {}

  private final Process process;
  private final DataOutputStream input;
  private final int graceSeconds;
  private boolean running;

  Helper(int graceSeconds) throws IOException {
    this.graceSeconds = graceSeconds;
    process = new ProcessBuilder(PROGRAM, "strategy").redirectErrorStream(true).start();
    input = new DataOutputStream(process.getOutputStream());
  }

  Reply run(List<String> flags, Wire action) throws IOException, InterruptedException {
    byte[] words = String.join("\0", flags).getBytes(ISO_8859_1);
    running = true;
    return ask(
        () -> {
          input.writeInt(words.length);
          input.write(words);
          action.send(input);
        });
  }

  /** Lets a helper that was told to pause move the outputs into place. */
  Reply resume() throws IOException, InterruptedException {
    return ask(() -> input.write('\n'));
  }

  /** For a helper that ended without a result. */
  int exitStatus() throws InterruptedException {
    return process.waitFor();
  }

  /** Cancels the action if it has not ended. Returns once none of its processes is left. */
  @Override
  public void close() {
    try {
      input.close();
    } catch (IOException e) {
      // The helper has gone already.
    }
    if (running) {
      terminate(graceSeconds);
      terminate(CLEAN_UP_SECONDS); // the second signal kills the command
      process.toHandle().destroyForcibly();
    }
  }

  private void terminate(int patienceSeconds) {
    process.toHandle().destroy();
    process.onExit().completeOnTimeout(process, patienceSeconds, SECONDS).join();
  }

  private interface Request {
    void write() throws IOException;
  }

  private Reply ask(Request request) throws IOException, InterruptedException {
    try {
      request.write();
      input.flush();
    } catch (IOException e) {
      // The helper stopped reading, and its reply says why.
    }
    try {
      Reply reply = READERS.submit(this::read).get();
      running = false;
      return reply;
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    }
  }

  private Reply read() throws IOException {
    BufferedReader lines = process.inputReader(ISO_8859_1);
    List<Message> messages = new ArrayList<>();
    for (String line; (line = lines.readLine()) != null; ) {
      String[] halves = line.split(": ", 2);
      if (halves[0].equals("result")) {
        return new Reply(
            messages, Arrays.stream(halves[1].split(" ")).mapToLong(Long::parseLong).toArray());
      } else if (line.startsWith(" ") && !messages.isEmpty()) {
        Message last = messages.removeLast();
        messages.add(new Message(last.kind(), last.text() + "\n" + line));
      } else if (KINDS.containsKey(halves[0])) {
        messages.add(new Message(KINDS.get(halves[0]), halves[1]));
      } else if (!line.isEmpty()) {
        messages.add(new Message(EventKind.WARNING, line));
      }
    }
    return new Reply(messages, null);
  }
}
