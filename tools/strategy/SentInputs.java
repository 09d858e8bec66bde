package spinney;

import com.google.devtools.build.lib.actions.ActionInput;
import java.util.List;
import java.util.Set;
import spinney.Schema.StrategyRequest;

/**
 * The inputs that one helper remembers. Actions that share a large set have the very same objects
 * at the start or the end of their lists, which takes next to no time to find out.
 */
final class SentInputs {
  /** An action with fewer would only make the helper forget a list that is worth more. */
  private static final int FEWEST_REMEMBERED = 256;

  /** How much of the remembered list another begins and ends with, and what lies between. */
  record Overlap(int first, int last, List<? extends ActionInput> rest) {}

  private List<? extends ActionInput> inputs = List.of();
  private Set<? extends ActionInput> tools = Set.of();

  /** Finds none unless it is at least half of `wanted`. */
  Overlap overlap(List<? extends ActionInput> wanted, Set<? extends ActionInput> wantedTools) {
    int size = wanted.size();
    int most = Math.min(size, inputs.size());
    int first = 0;
    while (first < most && wanted.get(first) == inputs.get(first)) {
      first++;
    }
    int last = 0;
    while (first + last < most
        && wanted.get(size - 1 - last) == inputs.get(inputs.size() - 1 - last)) {
      last++;
    }
    if (2 * (first + last) < size || !wantedTools.equals(tools)) {
      return new Overlap(0, 0, wanted);
    }
    return new Overlap(first, last, wanted.subList(first, size - last));
  }

  /** Says in a request, whose Action has just the overlap's rest, what the helper is to do. */
  void note(Overlap overlap, Set<? extends ActionInput> wantedTools, Wire request) {
    request
        .number(StrategyRequest.SAME_FIRST_INPUTS, overlap.first)
        .number(StrategyRequest.SAME_LAST_INPUTS, overlap.last);
    if (overlap.first + overlap.last == 0 && overlap.rest.size() >= FEWEST_REMEMBERED) {
      request.flag(StrategyRequest.REMEMBER_INPUTS, true);
      inputs = overlap.rest;
      tools = wantedTools;
    }
  }
}
