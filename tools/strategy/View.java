package spinney;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;

/**
 * One of Bazel's objects with some methods replaced. They go by name, since what they declare
 * varies by release.
 */
final class View<T> {
  interface Replacement {
    Object call(Object[] arguments) throws Exception;
  }

  final T target;

  private final Class<T> type;
  private final Map<String, Replacement> methods = new HashMap<>();

  View(Class<T> type, T target) {
    this.type = type;
    this.target = target;
  }

  View<T> calling(String method, Replacement replacement) {
    methods.put(method, replacement);
    return this;
  }

  View<T> giving(String method, Object value) {
    return calling(method, arguments -> value);
  }

  T make() {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          Replacement replacement = methods.get(method.getName());
          return replacement == null
              ? Reflection.invoke(method, target, arguments)
              : replacement.call(arguments);
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
