package spinney;

import com.google.common.collect.ImmutableList;
import com.google.common.eventbus.AllowConcurrentEvents;
import com.google.common.eventbus.Subscribe;
import com.google.devtools.build.lib.bazel.debug.WorkspaceRuleEvent;
import com.google.devtools.build.lib.shell.Subprocess;
import com.google.devtools.build.lib.shell.SubprocessBuilder;
import com.google.devtools.build.lib.shell.SubprocessFactory;
import com.google.devtools.build.lib.vfs.Path;
import com.google.devtools.build.lib.vfs.PathFragment;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import spinney.Schema.Action;
import spinney.Schema.Fetch;
import spinney.Schema.FinishedFetch;
import spinney.Schema.KeeperRequest;
import spinney.Schema.StrategyRequest;

/**
 * Puts the helper before each command of a repository rule, and in an audit of a module extension.
 *
 * <p>ctx.execute posts an event, and then starts its process on the same thread, through Bazel's
 * default SubprocessFactory. For the length of one Bazel command, this is that factory.
 */
final class Fetches implements SubprocessFactory {
  private static final Pattern LOCATION = Pattern.compile("(.*):(\\d+):\\d+");

  private record Call(FetchName name, String location) {}

  private final Session session;
  private final SubprocessFactory original;
  private final FetchFolders folders;
  private final Set<String> fetched = ConcurrentHashMap.newKeySet();
  private final ThreadLocal<Call> announced = new ThreadLocal<>();

  private Fetches(Session session, SubprocessFactory original) {
    this.session = session;
    this.original = original;
    folders = new FetchFolders(session.env.getOutputBase());
  }

  /** Also has Bazel fetch the `outdated` repositories again. */
  static Fetches begin(Session session, List<String> outdated)
      throws ReflectiveOperationException, IOException {
    Field factory = SubprocessBuilder.class.getDeclaredField("defaultFactory");
    factory.setAccessible(true);
    Fetches fetches = new Fetches(session, (SubprocessFactory) factory.get(null));
    for (String repository : outdated) {
      fetches.folders.discardRepository(repository);
    }
    Watches.forget(session.env, outdated);
    if (session.options.audit) {
      fetches.folders.discardUnseenRepositories(session.options.traceFetches);
    }
    session.env.getEventBus().register(fetches);
    SubprocessBuilder.setDefaultSubprocessFactory(fetches);
    return fetches;
  }

  void end() throws IOException, ReflectiveOperationException {
    SubprocessBuilder.setDefaultSubprocessFactory(original);
    if (session.options.audit) {
      folders.close(Watches.ofLiveFetches(session.env));
    }
  }

  /** Tells the keeper which repositories have run a command. */
  void addFinished(Wire close) {
    Set<String> configuring = fetched.isEmpty() ? Set.of() : Watches.configuring(session.env);
    for (String repository : fetched) {
      Wire fetch =
          new Wire()
              .string(FinishedFetch.REPOSITORY, repository)
              .flag(FinishedFetch.CONFIGURES, configuring.contains(repository));
      close.message(KeeperRequest.FETCHES, fetch);
    }
  }

  @Subscribe
  @AllowConcurrentEvents
  public void announce(WorkspaceRuleEvent event) {
    var logged = event.getLogEvent();
    if (logged.hasExecuteEvent()) {
      announced.set(new Call(FetchName.ofContext(logged.getContext()), logged.getLocation()));
    } else {
      announced.remove();
    }
  }

  @Override
  public Subprocess create(SubprocessBuilder builder) throws IOException {
    Call call = announced.get();
    announced.remove();
    if (call != null && !call.name().extension()) {
      fetched.add(call.name().name());
    }
    if (call != null && (session.options.audit || !call.name().extension())) {
      Path request = folders.addCommand(call.name(), number -> request(call, number));
      if (session.options.traceFetches) {
        builder.setArgv(traced(builder.getArgv(), request));
      }
    }
    return original.create(builder);
  }

  /** Bazel's process-wrapper and its flags stay in front: it is what enforces the timeout. */
  private static ImmutableList<String> traced(List<String> argv, Path request) {
    int start = 0;
    if (argv.getFirst().endsWith("/process-wrapper")) {
      start = 1;
      while (start < argv.size() - 1 && argv.get(start).startsWith("--")) {
        start++;
      }
    }
    return ImmutableList.<String>builder()
        .addAll(argv.subList(0, start))
        .addAll(List.of(Installation.PROGRAM_FOR_BAZEL, "strategy", request.getPathString(), "--"))
        .addAll(argv.subList(start, argv.size()))
        .build();
  }

  private Wire request(Call call, int number) {
    Wire fetch =
        new Wire()
            .string(Fetch.REPOSITORY, call.name().name())
            .flag(Fetch.EXTENSION, call.name().extension())
            .number(Fetch.COMMAND, number);
    Matcher location = LOCATION.matcher(call.location());
    if (location.matches()) {
      fetch.string(Fetch.BZL_FILE, execPath(location.group(1)));
      fetch.number(Fetch.BZL_LINE, Long.parseLong(location.group(2)));
    }
    Wire action =
        session
            .placeholderAction()
            .string(Action.LABEL, call.name().label())
            .string(Action.MNEMONIC, "Fetch")
            .message(Action.FETCH, fetch);
    return session
        .request(StrategyRequest.Task.FETCH, session.flagsOfFetch())
        .message(StrategyRequest.ACTION, action);
  }

  /** Beneath the output base, a repository's file has the same path as in the execroot. */
  private String execPath(String file) {
    PathFragment path = PathFragment.create(file);
    for (Path root : List.of(session.env.getOutputBase(), session.env.getWorkspace())) {
      if (path.startsWith(root.asFragment())) {
        return path.relativeTo(root.asFragment()).getPathString();
      }
    }
    return file;
  }
}
