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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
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

  private RemoteSpawn(Parts parts, ActionInput answer, List<String> words) {
    this.answer = answer;
    ImmutableList<String> arguments = ImmutableList.copyOf(words);
    parts.ofSpawn.put("getArguments", unused -> arguments);
    parts.ofSpawn.put(
        "isMandatoryOutput",
        given -> given[0] != answer && parts.spawn.isMandatoryOutput((ActionInput) given[0]));
    parts.ofContext.put("setDigest", given -> digest = (Digest) given[0]);
    parts.ofContext.put("getDigest", unused -> digest);
    parts.ofContext.put("getContext", given -> contextOf(parts.context, given[0]));
    spawn = Reflection.replacing(Spawn.class, parts.spawn, parts.ofSpawn);
    context = Reflection.replacing(SpawnExecutionContext.class, parts.context, parts.ofContext);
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
    Parts parts = new Parts(spawn, context);
    parts.ofSpawn.put("getInputFiles", unused -> inputs);
    parts.ofSpawn.put("getOutputFiles", unused -> outputs);
    parts.ofContext.put(
        "getInputMapping",
        given -> {
          PathFragment base = (PathFragment) given[0];
          SortedMap<PathFragment, ActionInput> mapping =
              new TreeMap<>(context.getInputMapping(base, (Boolean) given[1]));
          mapping.put(base.getRelative(mapped), program);
          return mapping;
        });
    return new RemoteSpawn(parts, answer, words);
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
    Parts parts = new Parts(spawn, context);
    parts.ofSpawn.put(
        "getInputFiles", unused -> NestedSetBuilder.create(Order.STABLE_ORDER, program));
    parts.ofSpawn.put("getToolFiles", unused -> NestedSetBuilder.emptySet(Order.STABLE_ORDER));
    parts.ofSpawn.put("getOutputFiles", unused -> List.of(answer));
    parts.ofSpawn.put("getEnvironment", unused -> ImmutableMap.of("PATH", "/usr/bin:/bin"));
    parts.ofSpawn.put("getExecutionInfo", unused -> ImmutableMap.of());
    parts.ofSpawn.put("getPathMapper", unused -> PathMapper.NOOP);
    parts.ofContext.put(
        "getInputMapping",
        given ->
            new TreeMap<>(
                Map.of(((PathFragment) given[0]).getRelative(program.getExecPath()), program)));
    parts.ofContext.put("getFileOutErr", unused -> streams);
    parts.ofContext.put("getTimeout", unused -> Duration.ZERO);
    parts.ofContext.put("lockOutputFiles", unused -> null);
    parts.ofContext.put("report", unused -> null);
    return new RemoteSpawn(
        parts,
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

  private static final class Parts {
    final Spawn spawn;
    final SpawnExecutionContext context;
    final Map<String, Reflection.Replacement> ofSpawn = new HashMap<>();
    final Map<String, Reflection.Replacement> ofContext = new HashMap<>();

    Parts(Spawn spawn, SpawnExecutionContext context) {
      this.spawn = spawn;
      this.context = context;
    }
  }
}
