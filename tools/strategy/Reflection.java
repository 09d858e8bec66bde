package spinney;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Reaches the parts of Bazel that are private, or whose signatures vary by release. */
final class Reflection {
  private record Named(Class<?> type, String name) {}

  private static final Map<Named, Method> METHODS = new ConcurrentHashMap<>();

  private Reflection() {}

  /** The value of the first of these fields that the target has. */
  static Object field(Object target, String... names) throws ReflectiveOperationException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (Arrays.asList(names).contains(field.getName())) {
          field.setAccessible(true);
          return field.get(target);
        }
      }
    }
    throw new NoSuchFieldException(target.getClass().getName() + "." + names[0]);
  }

  /**
   * Calls the method of this name that has the fewest parameters. Releases add theirs at the end,
   * so the arguments that it has no use for are left out.
   */
  static Object call(Object target, String name, Object... arguments) throws Exception {
    Method method = method(target, name);
    return invoke(method, target, Arrays.copyOf(arguments, method.getParameterCount()));
  }

  static Method method(Object target, String name) throws NoSuchMethodException {
    Method method = METHODS.computeIfAbsent(new Named(target.getClass(), name), Reflection::find);
    if (method == null) {
      throw new NoSuchMethodException(target.getClass().getName() + "." + name);
    }
    return method;
  }

  private static Method find(Named named) {
    for (Class<?> type = named.type; type != null; type = type.getSuperclass()) {
      Method method =
          Arrays.stream(type.getDeclaredMethods())
              .filter(candidate -> candidate.getName().equals(named.name))
              .min(Comparator.comparing(Method::getParameterCount))
              .orElse(null);
      if (method != null) {
        method.setAccessible(true);
        return method;
      }
    }
    return null;
  }

  static Object invoke(Method method, Object target, Object[] arguments) throws Exception {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw (Exception) e.getCause();
    }
  }
}
