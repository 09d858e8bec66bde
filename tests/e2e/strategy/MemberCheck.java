import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Scanner;

/** Reads lines of `KIND CLASS NAME DESCRIPTOR`, and prints those that the class path lacks. */
final class MemberCheck {
  private static final ClassLoader LOADER = ClassLoader.getSystemClassLoader();

  public static void main(String[] arguments) {
    Scanner input = new Scanner(System.in);
    while (input.hasNextLine()) {
      String line = input.nextLine();
      String[] words = line.split(" ");
      try {
        resolve(words[0], Class.forName(words[1], false, LOADER), words[2], words[3]);
      } catch (ReflectiveOperationException | TypeNotPresentException e) {
        System.out.println(line);
      }
    }
  }

  private static void resolve(String kind, Class<?> owner, String name, String descriptor)
      throws ReflectiveOperationException {
    if (kind.equals("Field")) {
      if (!owner.getField(name).getType().descriptorString().equals(descriptor)) {
        throw new NoSuchFieldException(name);
      }
      return;
    }
    // A call is compiled for an interface or for a class, and fails on the other.
    if (owner.isInterface() != kind.equals("InterfaceMethod")) {
      throw new NoSuchMethodException(name);
    }
    MethodType type = MethodType.fromMethodDescriptorString(descriptor, LOADER);
    if (name.equals("<init>")) {
      owner.getDeclaredConstructor(type.parameterArray());
      return;
    }
    try {
      MethodHandles.publicLookup().findVirtual(owner, name, type);
    } catch (IllegalAccessException e) {
      MethodHandles.publicLookup().findStatic(owner, name, type);
    }
  }
}
