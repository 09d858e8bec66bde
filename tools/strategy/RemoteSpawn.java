package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.hash.Hashing;
import com.google.devtools.build.lib.actions.ActionInput;
import com.google.devtools.build.lib.actions.ActionInputHelper;
import com.google.devtools.build.lib.actions.PathMapper;
import com.google.devtools.build.lib.actions.Spawn;
import com.google.devtools.build.lib.collect.nestedset.NestedSet;
import com.google.devtools.build.lib.collect.nestedset.NestedSetBuilder;
import com.google.devtools.build.lib.collect.nestedset.Order;
import com.google.devtools.build.lib.exec.Protos.Digest;
import com.google.devtools.build.lib.exec.SpawnRunner.SpawnExecutionContext;
import com.google.devtools.build.lib.util.io.FileOutErr;
import com.google.devtools.build.lib.vfs.PathFragment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A spawn as Bazel's remote runner gets it: with Spinney's program as one more input and before the
 * command, and one more output in which that program answers. The execution log keeps the original.
 */
final class RemoteSpawn {
  /** The outputs are named on the command line, which must not outgrow the worker's limit. */
  private static final int MOST_OUTPUT_BYTES = 64 << 10;

  private static final AtomicInteger NUMBERS = new AtomicInteger();

  /** The remote runner was about to run the spawn locally, where the program has no business. */
  static final class FallsBack extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  final ActionInput answer;
  final Spawn spawn;
  final SpawnExecutionContext context;

  /** The execution log takes only one for a spawn, and this may not be its last run. */
  Digest digest;

  private RemoteSpawn(
      View<Spawn> ofSpawn,
      View<SpawnExecutionContext> ofContext,
      ActionInput answer,
      List<String> words) {
    this.answer = answer;
    View.Replacement isMandatory =
        given -> given[0] != answer && ofSpawn.target.isMandatoryOutput((ActionInput) given[0]);
    spawn =
        ofSpawn
            .giving("getArguments", ImmutableList.copyOf(words))
            .calling("isMandatoryOutput", isMandatory)
            .make();
    context =
        ofContext
            .calling("setDigest", given -> digest = (Digest) given[0])
            .calling("getDigest", given -> digest)
            .calling("getContext", given -> contextOf(ofContext.target, given[0]))
            .make();
  }

  /** The spawn's own command, traced. */
  static RemoteSpawn tracing(ActionInput program, Spawn spawn, SpawnExecutionContext context) {
    PathMapper mapper = spawn.getPathMapper();
    List<String> words = new ArrayList<>();
    int bytes = 0;
    for (ActionInput output : spawn.getOutputFiles()) {
      String path = mapper.map(output.getExecPath()).getPathString();
      if ((bytes += path.length()) < MOST_OUTPUT_BYTES) {
        words.add(path);
      }
    }
    words.add("--");
    words.addAll(spawn.getArguments());
    ActionInput answer = answerFor(mapper, words);
    PathFragment mapped = mapper.map(program.getExecPath());
    words.addAll(
        0, List.of(mapped.getPathString(), mapper.map(answer.getExecPath()).getPathString()));

    NestedSet<ActionInput> inputs =
        NestedSetBuilder.<ActionInput>stableOrder()
            .addTransitive(spawn.getInputFiles())
            .add(program)
            .build();
    List<ActionInput> outputs = new ArrayList<>(spawn.getOutputFiles());
    outputs.add(answer);
    View.Replacement withProgram =
        given -> {
          PathFragment base = (PathFragment) given[0];
          var mapping = context.getInputMapping(base, (Boolean) given[1]);
          // A mapping that the context keeps is also the execution log's. Any other is ours alone.
          if (mapping == Reflection.field(context, "lazyInputMapping")) {
            mapping = new TreeMap<>(mapping);
          }
          mapping.put(base.getRelative(mapped), program);
          return mapping;
        };
    return new RemoteSpawn(
        new View<>(Spawn.class, spawn)
            .giving("getInputFiles", inputs)
            .giving("getOutputFiles", outputs),
        new View<>(SpawnExecutionContext.class, context).calling("getInputMapping", withProgram),
        answer,
        words);
  }

  /**
   * An action on the spawn's platform that lists the worker's packages. `name` tells one set of
   * packages from another, so the executor's cache answers for all who ask later.
   */
  static RemoteSpawn listingPackages(
      ActionInput program,
      Spawn spawn,
      SpawnExecutionContext context,
      String name,
      FileOutErr streams) {
    ActionInput answer = ActionInputHelper.fromPath(RemoteProgram.FOLDER.getChild(name));
    View.Replacement onlyProgram =
        given ->
            new TreeMap<>(
                Map.of(((PathFragment) given[0]).getRelative(program.getExecPath()), program));
    return new RemoteSpawn(
        new View<>(Spawn.class, spawn)
            .giving("getInputFiles", NestedSetBuilder.create(Order.STABLE_ORDER, program))
            .giving("getToolFiles", NestedSetBuilder.emptySet(Order.STABLE_ORDER))
            .giving("getOutputFiles", List.of(answer))
            .giving("getEnvironment", ImmutableMap.of("PATH", "/usr/bin:/bin"))
            .giving("getExecutionInfo", ImmutableMap.of())
            .giving("getPathMapper", PathMapper.NOOP),
        new View<>(SpawnExecutionContext.class, context)
            .calling("getInputMapping", onlyProgram)
            .giving("getFileOutErr", streams)
            .giving("getTimeout", Duration.ZERO)
            .giving("lockOutputFiles", null)
            .giving("report", null),
        answer,
        List.of(program.getExecPathString(), "--packages", answer.getExecPathString()));
  }

  /**
   * The name is in the action's key, so it follows from the command. Path mapping gives the actions
   * of two configurations one command, and takes out the folder by which their files differ here.
   */
  private static ActionInput answerFor(PathMapper mapper, List<String> words) {
    String name = "0" + Hashing.murmur3_128().hashString(String.join("\0", words), ISO_8859_1);
    PathFragment shared = RemoteProgram.FOLDER.getChild(name);
    PathFragment own =
        PathFragment.create(RemoteProgram.FOLDER + "-" + NUMBERS.incrementAndGet()).getChild(name);
    return ActionInputHelper.fromPath(mapper.map(own).equals(own) ? shared : own);
  }

  private static Object contextOf(SpawnExecutionContext context, Object type) throws Exception {
    if (((Class<?>) type).getSimpleName().equals("RemoteLocalFallbackRegistry")) {
      throw new FallsBack();
    }
    return SpawnExecutionContext.class.getMethod("getContext", Class.class).invoke(context, type);
  }
}
