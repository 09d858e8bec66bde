package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.hash.Hashing;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.ArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import spinney.Installation.Unusable;

/**
 * A helper that a workspace names by its hash and a URL, which serves the program or the release's
 * tarball. It is kept in the user's cache folder, and nothing else is ever stored under its name.
 */
record Download(String sha256, String url) {
  /** One line, "SHA256 URL". bazel/client/checked_in.c writes it. */
  private static final String FILE = "helper.url";

  private static final int LARGEST_PROGRAM = 64 << 20;
  private static final int CONNECT_MILLIS = 5_000;
  private static final int READ_MILLIS = 30_000;

  /** Null if there is no such file. A damaged one gives a Download that fails with the cause. */
  static Download describedBeside(Path jar) {
    try {
      String[] words = Files.readString(jar.resolveSibling(FILE), ISO_8859_1).strip().split("\\s+");
      boolean whole = words.length == 2 && words[0].matches("[0-9a-f]{64}");
      return whole ? new Download(words[0], words[1]) : new Download("unknown", "");
    } catch (IOException e) {
      return null;
    }
  }

  Path program() {
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    return (cache.startsWith("/") ? Path.of(cache) : Path.of(home, ".cache"))
        .resolve("spinney/helpers/" + sha256 + "/bin/spinney");
  }

  /** Downloads the program, unless it is there and whole. */
  void complete(Map<String, String> clientEnv) throws Unusable {
    if (url.isEmpty()) {
      throw new Unusable(FILE + " is damaged", "Restore it, or run `spinney init` again.");
    }
    try {
      if (Files.isExecutable(program()) && hash(Files.readAllBytes(program())).equals(sha256)) {
        return;
      }
      byte[] bytes = fetch(clientEnv);
      if (!hash(bytes).equals(sha256)) {
        throw new IOException("its SHA-256 is " + hash(bytes) + ", and must be " + sha256);
      }
      store(bytes);
    } catch (IOException | IllegalArgumentException e) {
      throw new Unusable(
          "cannot download the helper from %s (%s)".formatted(url, describe(e)),
          "Publish bin/spinney of release %s there, or copy it to %s."
              .formatted(Installation.RELEASE, program()));
    }
  }

  private static String describe(Exception e) {
    return e.getClass() == IOException.class ? e.getMessage() : e.toString();
  }

  private static String hash(byte[] bytes) {
    return Hashing.sha256().hashBytes(bytes).toString();
  }

  private byte[] fetch(Map<String, String> clientEnv) throws IOException {
    URI uri = URI.create(url);
    Proxy proxy = proxyFor(uri, clientEnv);
    URLConnection connection =
        proxy == null ? uri.toURL().openConnection() : uri.toURL().openConnection(proxy);
    connection.setConnectTimeout(CONNECT_MILLIS);
    connection.setReadTimeout(READ_MILLIS);
    if (connection instanceof HttpURLConnection http && http.getResponseCode() != 200) {
      throw new IOException("the server answered " + http.getResponseCode());
    }
    try (InputStream body = new BufferedInputStream(connection.getInputStream())) {
      body.mark(2);
      boolean compressed = body.read() == 0x1f && body.read() == 0x8b;
      body.reset();
      if (compressed) {
        return programIn(new TarArchiveInputStream(new GZIPInputStream(body)));
      }
      byte[] bytes = body.readNBytes(LARGEST_PROGRAM);
      if (bytes.length < Math.min(connection.getContentLengthLong(), LARGEST_PROGRAM)) {
        throw new IOException("the connection was cut after " + bytes.length + " bytes");
      }
      return bytes;
    }
  }

  @SuppressWarnings("deprecation") // its successor is not in every Bazel
  private static byte[] programIn(TarArchiveInputStream tarball) throws IOException {
    for (ArchiveEntry entry; (entry = tarball.getNextTarEntry()) != null; ) {
      if (("/" + entry.getName()).endsWith("/bin/spinney")) {
        return tarball.readNBytes(LARGEST_PROGRAM);
      }
    }
    throw new IOException("the archive has no bin/spinney");
  }

  /** From the variables that Bazel's own downloads obey. Null leaves the choice to Java. */
  private static Proxy proxyFor(URI uri, Map<String, String> clientEnv) {
    String address = variable(clientEnv, uri.getScheme() + "_proxy");
    if (address.isEmpty() || uri.getHost() == null) {
      return null;
    }
    for (String exempt : variable(clientEnv, "no_proxy").split(",")) {
      String domain = exempt.strip().replaceFirst("^\\*?\\.", "");
      if (domain.equals("*") || ("." + uri.getHost()).endsWith("." + domain)) {
        return Proxy.NO_PROXY;
      }
    }
    URI proxy = URI.create(address.contains("://") ? address : "http://" + address);
    int port = proxy.getPort() < 0 ? 80 : proxy.getPort();
    return new Proxy(Proxy.Type.HTTP, new InetSocketAddress(proxy.getHost(), port));
  }

  private static String variable(Map<String, String> clientEnv, String name) {
    return clientEnv.getOrDefault(name, clientEnv.getOrDefault(name.toUpperCase(Locale.ROOT), ""));
  }

  /** Other servers may be downloading, or running, the same program. */
  private void store(byte[] bytes) throws IOException {
    Path folder = Files.createDirectories(program().getParent());
    Path temporary = Files.createTempFile(folder, ".", ".tmp");
    try {
      Files.write(temporary, bytes);
      Files.setPosixFilePermissions(temporary, PosixFilePermissions.fromString("rwxr-xr-x"));
      Files.move(temporary, program(), ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }
}
