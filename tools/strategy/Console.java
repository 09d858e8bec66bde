package spinney;

import com.google.common.collect.MapMaker;
import com.google.common.eventbus.AllowConcurrentEvents;
import com.google.common.eventbus.Subscribe;
import com.google.devtools.build.lib.actions.ActionResultReceivedEvent;
import com.google.devtools.build.lib.actions.SpawnResult;
import com.google.devtools.build.lib.events.Event;
import com.google.devtools.build.lib.events.EventKind;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import spinney.Schema.StrategyNotice;
import spinney.Schema.StrategyNotice.Level;
import spinney.Schema.StrategyNotice.Subject;

/** What Spinney says during one build: each cause once, and a closing line. */
final class Console {
  private static final Map<Integer, EventKind> KINDS =
      Map.of(
          Level.INFO, EventKind.INFO,
          Level.WARNING, EventKind.WARNING,
          Level.ERROR, EventKind.ERROR);

  private record Shown(EventKind kind, String cause) {}

  private final CommandEnvironment env;
  private final SpinneyOptions options;
  private final Set<Shown> shown = new HashSet<>();
  private final Map<Integer, Set<String>> causesBySubject = new HashMap<>();
  private final Map<String, Integer> elsewhereByRunner = new TreeMap<>();
  private final Set<SpawnResult> tracedRemotely =
      Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());
  private int traced;
  private int incomplete;
  private int cached;

  Console(CommandEnvironment env, SpinneyOptions options) {
    this.env = env;
    this.options = options;
  }

  void warn(String message) {
    warn(message, "");
  }

  /** Of the warnings with one cause, only the first is shown. */
  void warn(String message, String cause) {
    show(EventKind.WARNING, "spinney: " + message, cause);
  }

  synchronized void show(Fields notice) {
    String cause = notice.string(StrategyNotice.CAUSE);
    causesOf(notice.integer(StrategyNotice.SUBJECT)).add(cause);
    String text = notice.string(StrategyNotice.TEXT);
    if (!text.isEmpty()) {
      show(KINDS.get(notice.integer(StrategyNotice.LEVEL)), text, cause);
    }
  }

  synchronized void countAction(boolean tracedInFull) {
    if (tracedInFull) {
      traced++;
    } else {
      incomplete++;
    }
  }

  /** It is then not counted among those that ran elsewhere. */
  void countRemoteAction(SpawnResult result, boolean tracedInFull) {
    if (!result.isCacheHit()) {
      tracedRemotely.add(result);
      countAction(tracedInFull);
    }
  }

  @Subscribe
  @AllowConcurrentEvents
  public void countOtherRunners(ActionResultReceivedEvent event) {
    event.getActionResult().spawnResults().forEach(this::countOther);
  }

  /** `more` are the keeper's phrases. */
  synchronized void close(List<String> more) {
    int ranHere = traced + incomplete;
    boolean ranElsewhere = cached > 0 || !elsewhereByRunner.isEmpty();
    if (!options.audit && (ranHere > 0 || (options.enabled && ranElsewhere))) {
      env.getReporter().handle(Event.info(closingLine(more)));
    }
  }

  private synchronized void show(EventKind kind, String text, String cause) {
    if (shown.add(new Shown(kind, cause.isEmpty() ? text : cause))) {
      env.getReporter().handle(Event.of(kind, text));
    }
  }

  private synchronized void countOther(SpawnResult result) {
    if (result.isCacheHit()) {
      cached++;
    } else if (!Runner.NAME.equals(result.getRunnerName()) && !tracedRemotely.remove(result)) {
      elsewhereByRunner.merge(String.valueOf(result.getRunnerName()), 1, Integer::sum);
    }
  }

  private Set<String> causesOf(int subject) {
    return causesBySubject.computeIfAbsent(subject, unused -> new HashSet<>());
  }

  private String closingLine(List<String> more) {
    List<String> parts = new ArrayList<>();
    parts.add(counted(traced, "action") + " traced");
    if (incomplete > 0) {
      parts.add(incomplete + " not traced in full");
    }
    int errors = causesOf(Subject.ERROR_FOUND).size();
    int warnings = causesOf(Subject.WARNING_FOUND).size();
    parts.add(counted(errors, "error") + " and " + counted(warnings, "warning") + " found");
    if (!causesOf(Subject.ACCEPTED).isEmpty()) {
      parts.add(causesOf(Subject.ACCEPTED).size() + " accepted by the baseline");
    }
    if (!elsewhereByRunner.isEmpty()) {
      StringJoiner runners = new StringJoiner(", ", "(", ")");
      elsewhereByRunner.forEach((runner, count) -> runners.add(count + " " + runner));
      int total = elsewhereByRunner.values().stream().mapToInt(Integer::intValue).sum();
      parts.add(total + " ran elsewhere " + runners);
    }
    if (cached > 0) {
      parts.add(cached + " came from a cache");
    }
    parts.addAll(more);
    return "spinney: " + String.join(", ", parts);
  }

  private static String counted(int count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }
}
