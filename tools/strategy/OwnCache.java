package spinney;

import static com.google.devtools.common.options.OptionPriority.PriorityCategory.COMMAND_LINE;

import com.google.common.base.Strings;
import com.google.devtools.build.lib.events.Event;
import com.google.devtools.build.lib.remote.options.RemoteOptions;
import com.google.devtools.build.lib.runtime.BlazeModule;
import com.google.devtools.build.lib.runtime.CommandEnvironment;
import com.google.devtools.build.lib.vfs.PathFragment;
import com.google.devtools.common.options.OptionsParser;
import com.google.devtools.common.options.OptionsParsingException;
import java.util.List;

/**
 * --spinney_key_on_reads takes its results from a cache. A build that has none gets a disk cache of
 * Bazel's in the output base, for those actions only, which audit/index/own_cache.c trims. This
 * module must come before Bazel's own.
 */
public final class OwnCache extends BlazeModule {
  public OwnCache() {}

  @Override
  public void beforeCommand(CommandEnvironment env) {
    SpinneyOptions options = env.getOptions().getOptions(SpinneyOptions.class);
    RemoteOptions remote = env.getOptions().getOptions(RemoteOptions.class);
    if (options == null || remote == null || !Installation.ON_LINUX) {
      return;
    }
    boolean isWanted = options.enabled && options.observedInputs && !options.keyOnReads.isEmpty();
    boolean hasCache =
        (remote.diskCache != null && !remote.diskCache.isEmpty())
            || !Strings.isNullOrEmpty(remote.remoteCache)
            || !Strings.isNullOrEmpty(remote.remoteExecutor);
    if (isWanted && !hasCache && !options.audit) {
      // Without a cache, every output is on disk.
      var flags = List.of("--disk_cache=" + folder(env), "--remote_download_outputs=all");
      try {
        ((OptionsParser) env.getOptions()).parse(COMMAND_LINE, "--spinney_key_on_reads", flags);
      } catch (OptionsParsingException e) {
        env.getReporter().handle(Event.warn("spinney: no cache for the key on reads: " + e));
      }
    }
  }

  static PathFragment folder(CommandEnvironment env) {
    return env.getOutputBase().getRelative(Schema.STORE_RESULTS).asFragment();
  }
}
