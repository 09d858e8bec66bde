package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import spinney.Schema.KeeperReply;
import spinney.Schema.KeeperRequest;
import spinney.Schema.StrategyReply;

/** The process that has the index, and decides. proto/keeper.proto has the conversation. */
final class Keeper implements AutoCloseable {
  /** Guarded by this object's lock, since it must match the order of the requests. */
  final SentInputs sentInputs = new SentInputs();

  private final Console console;
  private final Process process;
  private final DataOutputStream input;
  private final DataInputStream output;
  private String lastWords;

  Keeper(Console console) throws IOException {
    this.console = console;
    process = new ProcessBuilder(Helper.PROGRAM, "strategy", "keeper").start();
    input = new DataOutputStream(process.getOutputStream());
    output = new DataInputStream(process.getInputStream());
  }

  static Wire request(int step) {
    return new Wire().number(KeeperRequest.STEP, step);
  }

  /** Returns the KeeperReply, after showing its notices. */
  Fields ask(Wire request) throws IOException {
    Fields answer = Fields.of(exchange(request));
    Fields reply = answer.message(KeeperReply.REPLY);
    reply.messages(StrategyReply.NOTICES).forEach(console::show);
    String failure = reply.string(StrategyReply.FAILURE);
    if (!failure.isEmpty()) {
      throw new IOException(failure.replaceFirst("^spinney: ", ""));
    }
    return answer;
  }

  /**
   * For a request that has no reply. It goes with the next one, which spares the keeper a waking.
   */
  synchronized void tell(Wire request) throws IOException {
    request.send(input);
  }

  private synchronized byte[] exchange(Wire request) throws IOException {
    try {
      request.send(input);
      input.flush();
      byte[] reply = new byte[output.readInt()];
      output.readFully(reply);
      return reply;
    } catch (IOException e) {
      if (lastWords == null) {
        close();
        lastWords = new String(process.getErrorStream().readAllBytes(), ISO_8859_1).strip();
      }
      String cause = lastWords.replaceFirst("^spinney: ", "");
      throw new IOException(cause.isEmpty() ? "the keeper of the index has ended" : cause, e);
    }
  }

  /** It may go on to tidy the index. The next keeper waits for that, and Bazel need not. */
  @Override
  public void close() {
    try {
      input.close();
    } catch (IOException e) {
      // It has gone already.
    }
  }
}
