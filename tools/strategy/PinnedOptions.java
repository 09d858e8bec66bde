package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.devtools.build.lib.analysis.BlazeDirectories;
import com.google.devtools.build.lib.runtime.BlazeCommand;
import com.google.devtools.build.lib.runtime.BlazeCommandUtils;
import com.google.devtools.build.lib.runtime.BlazeModule;
import com.google.devtools.build.lib.runtime.BlazeRuntime;
import com.google.devtools.build.lib.runtime.WorkspaceBuilder;
import com.google.devtools.common.options.Converter;
import com.google.devtools.common.options.OptionDefinition;
import com.google.devtools.common.options.OptionsBase;
import com.google.devtools.common.options.OptionsParser;
import com.google.devtools.common.options.OptionsParsingException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps an audit's server from the user's files and servers even when Bazel rejects an option, and
 * so never reads the audit's overrides. bazel/client/agent.h has the rule.
 *
 * <p>Bazel opens some of those files before it calls any module, so this changes how the options'
 * values are converted.
 */
public final class PinnedOptions extends BlazeModule {
  /** Its name in the output base. */
  private static final String FILE = System.getProperty("spinney.pinned");

  public PinnedOptions() {}

  @Override
  public void workspaceInit(
      BlazeRuntime runtime, BlazeDirectories directories, WorkspaceBuilder builder) {
    try (InputStream file = directories.getOutputBase().getChild(FILE).getInputStream()) {
      List<String> words = List.of(new String(file.readAllBytes(), ISO_8859_1).split("\0"));
      Map<String, List<String>> allowed = parse(words.subList(1, words.size()));
      for (OptionDefinition option : optionsOf(runtime)) {
        List<String> values = new ArrayList<>();
        values.addAll(allowed.getOrDefault(option.getOptionName(), List.of()));
        values.addAll(allowed.getOrDefault(option.getOldOptionName(), List.of()));
        if (!values.isEmpty()) {
          pin(option, values, words.get(0));
        }
      }
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      // A later Bazel may differ. The overrides still hold for every command that it accepts.
      System.err.println("WARNING: spinney: cannot pin the audit's options: " + e);
    }
  }

  private static Map<String, List<String>> parse(List<String> options) {
    Map<String, List<String>> allowed = new HashMap<>();
    for (String option : options) {
      String[] parts = option.substring("--".length()).split("=", 2);
      allowed.computeIfAbsent(parts[0], name -> new ArrayList<>()).add(parts[1]);
    }
    return allowed;
  }

  private static Set<OptionDefinition> optionsOf(BlazeRuntime runtime) {
    Set<Class<? extends OptionsBase>> classes = new HashSet<>();
    for (BlazeCommand command : runtime.getCommandMap().values()) {
      classes.addAll(
          BlazeCommandUtils.getOptions(
              command.getClass(), runtime.getBlazeModules(), runtime.getRuleClassProvider()));
    }
    Set<OptionDefinition> options = new HashSet<>();
    classes.forEach(type -> options.addAll(OptionsParser.getOptionDefinitions(type)));
    return options;
  }

  private static void pin(OptionDefinition option, List<String> allowed, String ownFolder)
      throws ReflectiveOperationException {
    Converter<?> original = option.getConverter();
    Field converter = option.getClass().getDeclaredField("converter");
    converter.setAccessible(true);
    converter.set(
        option,
        new Converter<Object>() {
          @Override
          public Object convert(String value, Object context) throws OptionsParsingException {
            boolean isOurs = allowed.contains(value) || value.startsWith(ownFolder);
            return original.convert(isOurs ? value : allowed.get(0), context);
          }

          @Override
          public String getTypeDescription() {
            return original.getTypeDescription();
          }
        });
  }
}
