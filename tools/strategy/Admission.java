package spinney;

import com.google.devtools.build.lib.events.Event;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.util.AbruptExitException;

/** Decides whether a command runs under Spinney, and with which backend. */
final class Admission {
  private Admission() {}

  /** False leaves the command to Bazel. Settles --spinney_backend=auto in `options`. */
  static boolean admits(CommandEnvironment env, SpinneyOptions options) throws AbruptExitException {
    if (!Refusal.BUILDS.contains(env.getCommandName())) {
      return false;
    }
    if (!isWanted(env, options)) {
      if (!options.failOn.isEmpty()) {
        String line = "spinney: nothing is gated, since --spinney_fail_on needs --spinney";
        env.getReporter().handle(Event.warn(line));
      }
      return false;
    }
    Installation.Greeting greeting;
    try {
      greeting = Installation.greet(options.backend.equals("auto"), env.getClientEnv());
    } catch (Installation.Unusable e) {
      doWithout(env, options, e);
      return false;
    }
    if (!greeting.knowsBazel()) {
      throw Refusal.because(greeting.words());
    }
    if (options.backend.equals("auto") && greeting.words().isEmpty()) {
      options.backend = "";
    } else if (options.backend.equals("auto")) {
      env.getReporter().handle(Event.warn("spinney: " + greeting.words()));
    }
    return true;
  }

  private static boolean isWanted(CommandEnvironment env, SpinneyOptions options) {
    return options.enabled
        || options.audit
        || env.getOptions().canonicalize().stream()
            .anyMatch(option -> option.matches("--\\w*strategy\\w*=(.*[=,])?spinney(,.*)?"));
  }

  /** A gate that cannot judge must not pass, except on a system where it never could. */
  private static void doWithout(
      CommandEnvironment env, SpinneyOptions options, Installation.Unusable why)
      throws AbruptExitException {
    if (options.audit || (!options.failOn.isEmpty() && Installation.ON_LINUX)) {
      String needs = options.audit ? "an audit" : "--spinney_fail_on";
      throw Refusal.cannotRun(
          "spinney: %s needs the helper, but %s. %s".formatted(needs, why.getMessage(), why.cure));
    }
    String line = "spinney: this build uses Bazel's own sandbox, untraced: %s. %s";
    env.getReporter().handle(Event.warn(line.formatted(why.getMessage(), why.cure).strip()));
  }
}
