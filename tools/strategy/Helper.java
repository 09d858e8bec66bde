package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import spinney.Schema.StrategyReply;

/** A `spinney strategy`, which runs one action at a time. proto/strategy.proto has the protocol. */
final class Helper {
  static final String PROGRAM = Installation.PROGRAM.toString();

  /** Bazel cancels an action by an interrupt, which a thread that reads a pipe does not notice. */
  static final ExecutorService THREADS =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("spinney-", 0).daemon().factory());

  final SentInputs sentInputs = new SentInputs();

  private final Session session;
  private final Process process;
  private final DataOutputStream input;

  /** Whether the helper may still be running the command, or moving its outputs. */
  private boolean busy;

  Helper(Session session) throws IOException {
    this.session = session;
    process = new ProcessBuilder(PROGRAM, "strategy").start();
    input = new DataOutputStream(process.getOutputStream());
  }

  /** Returns the StrategyReply, after showing its notices. */
  Fields ask(Wire request) throws IOException, InterruptedException {
    return exchange(() -> request.send(input));
  }

  /** Lets a helper that was told to pause move the outputs into place. */
  Fields resume() throws IOException, InterruptedException {
    return exchange(() -> input.write('\n'));
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Ends the helper, and cancels its action. Returns once nothing can change the outputs. */
  void dismiss(int graceSeconds) {
    try {
      input.close();
    } catch (IOException e) {
      // The helper has gone already.
    }
    if (!busy) {
      session.awaitAtEnd(process);
      return;
    }
    // The first signal is passed on, and a later one kills the command. A helper that is
    // collecting outputs ignores them all, and must be waited for.
    for (int patience = graceSeconds; process.isAlive(); patience = 1) {
      process.toHandle().destroy();
      process.onExit().completeOnTimeout(process, patience, SECONDS).join();
    }
  }

  private interface Sending {
    void send() throws IOException;
  }

  private Fields exchange(Sending sending) throws IOException, InterruptedException {
    busy = true;
    try {
      sending.send();
      input.flush();
    } catch (IOException e) {
      // The helper stopped reading, and what it wrote says why.
    }
    try {
      Fields reply = THREADS.submit(this::read).get();
      busy = false;
      reply.messages(StrategyReply.NOTICES).forEach(session.console::show);
      return reply;
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    }
  }

  /** A helper that ends without a reply has failed, and its standard error has the cause. */
  private Fields read() throws IOException, InterruptedException {
    DataInputStream output = new DataInputStream(process.getInputStream());
    try {
      byte[] reply = new byte[output.readInt()];
      output.readFully(reply);
      return Fields.of(reply);
    } catch (EOFException e) {
      String cause = new String(process.getErrorStream().readAllBytes(), ISO_8859_1).strip();
      if (cause.isEmpty()) {
        cause = "spinney: the helper ended with status " + process.waitFor();
      }
      return Fields.of(new Wire().string(StrategyReply.FAILURE, cause).toBytes());
    }
  }
}
