import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;

/** Reads lines of `KIND CLASS NAME DESCRIPTOR`, and prints those that the class path lacks. */
final class MemberCheck {
  public static void main(String[] arguments) {
    Scanner input = new Scanner(System.in);
    while (input.hasNextLine()) {
      String line = input.nextLine();
      String[] words = line.split(" ");
      try {
        Class<?> type = Class.forName(words[1], false, ClassLoader.getSystemClassLoader());
        // A call is compiled for an interface or for a class, and fails on the other.
        boolean kindFits = !words[0].contains("Method") || type.isInterface() == words[0].startsWith("Interface");
        if (!kindFits || !members(type).contains(words[2] + " " + words[3])) {
          System.out.println(line);
        }
      } catch (ClassNotFoundException e) {
        System.out.println(line);
      }
    }
  }

  private static List<String> members(Class<?> type) {
    List<String> members = new ArrayList<>();
    for (Field field : type.getFields()) {
      members.add(field.getName() + " " + field.getType().descriptorString());
    }
    List<Method> methods = new ArrayList<>(List.of(type.getMethods()));
    methods.addAll(List.of(Object.class.getMethods()));
    for (Method method : methods) {
      members.add(method.getName() + " " + describe(method.getReturnType(), method.getParameterTypes()));
    }
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      if (!Modifier.isPrivate(constructor.getModifiers())) {
        members.add("<init> " + describe(void.class, constructor.getParameterTypes()));
      }
    }
    return members;
  }

  private static String describe(Class<?> result, Class<?>[] parameters) {
    return MethodType.methodType(result, parameters).descriptorString();
  }
}
