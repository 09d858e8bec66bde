package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;

/**
 * A protobuf message, written field by field. Bazel's strings hold raw bytes as Latin-1, which a
 * protobuf library would encode once more.
 */
final class Wire {
  static final int MAP_KEY = 1;
  static final int MAP_VALUE = 2;
  private static final int VARINT = 0;
  private static final int FIXED = 1;
  private static final int DELIMITED = 2;
  private static final int LONGEST_HEADER = 16;

  private byte[] buffer;
  private int length;

  Wire() {
    this(256);
  }

  Wire(int likelySize) {
    buffer = new byte[likelySize];
  }

  Wire clear() {
    length = 0;
    return this;
  }

  Wire number(int field, long value) {
    header(field, VARINT, value, 0);
    return this;
  }

  /** A fixed64, from the first eight of these bytes. */
  Wire fixed(int field, byte[] value) {
    reserve(Long.BYTES);
    varint(field << 3 | FIXED);
    return append(value, Long.BYTES);
  }

  Wire flag(int field, boolean value) {
    return value ? number(field, 1) : this;
  }

  Wire string(int field, String value) {
    return bytes(field, value.getBytes(ISO_8859_1));
  }

  Wire strings(int field, Iterable<String> values) {
    values.forEach(value -> string(field, value));
    return this;
  }

  byte[] toBytes() {
    return Arrays.copyOf(buffer, length);
  }

  Wire bytes(int field, byte[] value) {
    return delimited(field, value, value.length);
  }

  Wire message(int field, Wire value) {
    return delimited(field, value.buffer, value.length);
  }

  /** One message with the fields of both. */
  Wire message(int field, Wire first, Wire second) {
    int size = first.length + second.length;
    header(field, DELIMITED, size, size);
    return append(first.buffer, first.length).append(second.buffer, second.length);
  }

  /** Writes the length, in four bytes with the highest first, and then the message. */
  void send(DataOutputStream stream) throws IOException {
    stream.writeInt(length);
    stream.write(buffer, 0, length);
  }

  private Wire delimited(int field, byte[] value, int size) {
    header(field, DELIMITED, size, size);
    return append(value, size);
  }

  private Wire append(byte[] value, int size) {
    System.arraycopy(value, 0, buffer, length, size);
    length += size;
    return this;
  }

  /** Writes a field's tag and its value or size, and makes room for `more` bytes after them. */
  private void header(int field, int type, long value, int more) {
    reserve(more);
    varint(field << 3 | type);
    varint(value);
  }

  private void reserve(int more) {
    int needed = length + LONGEST_HEADER + more;
    if (needed > buffer.length) {
      buffer = Arrays.copyOf(buffer, Math.max(needed, 2 * buffer.length));
    }
  }

  private void varint(long value) {
    for (; value >>> 7 != 0; value >>>= 7) {
      buffer[length++] = (byte) (value | 0x80);
    }
    buffer[length++] = (byte) value;
  }
}
