package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Lists;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A protobuf message from the helper, read by the numbers in {@link Schema}. See {@link Wire}. */
final class Fields {
  private static final byte[] EMPTY = {};

  private final Map<Integer, Long> numbers = new HashMap<>();
  private final Map<Integer, List<byte[]>> delimited = new HashMap<>();
  private final byte[] encoded;

  Fields(byte[] bytes) {
    encoded = bytes;
    ByteBuffer rest = ByteBuffer.wrap(bytes);
    while (rest.hasRemaining()) {
      int tag = (int) varint(rest);
      int field = tag >>> 3;
      switch (tag & 7) {
        case Wire.VARINT -> numbers.put(field, varint(rest));
        case Wire.DELIMITED -> {
          byte[] value = new byte[(int) varint(rest)];
          rest.get(value);
          delimited.computeIfAbsent(field, unused -> new ArrayList<>()).add(value);
        }
        default -> throw new IllegalArgumentException("unexpected wire type in field " + field);
      }
    }
  }

  byte[] encoded() {
    return encoded;
  }

  long number(int field) {
    return numbers.getOrDefault(field, 0L);
  }

  int integer(int field) {
    return (int) number(field);
  }

  boolean flag(int field) {
    return number(field) != 0;
  }

  String string(int field) {
    return new String(bytes(field), ISO_8859_1);
  }

  List<String> strings(int field) {
    return Lists.transform(values(field), value -> new String(value, ISO_8859_1));
  }

  /** An absent message is an empty one. */
  Fields message(int field) {
    return new Fields(bytes(field));
  }

  List<Fields> messages(int field) {
    return List.copyOf(Lists.transform(values(field), Fields::new));
  }

  private List<byte[]> values(int field) {
    return delimited.getOrDefault(field, List.of());
  }

  byte[] bytes(int field) {
    return delimited.containsKey(field) ? delimited.get(field).getLast() : EMPTY;
  }

  private static long varint(ByteBuffer rest) {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = rest.get();
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }
}
