"""Everyday tools work with no flags."""

PYTHON = """
import asyncio, concurrent.futures, multiprocessing, pty, sqlite3, ssl, tempfile, getpass

async def echo():
    async def serve(reader, writer):
        writer.write(await reader.readline())
    server = await asyncio.start_server(serve, "localhost", 0)
    reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname()[:2])
    writer.write(b"async\\n")
    child = await asyncio.create_subprocess_exec("true")
    return (await reader.readline()).decode().strip(), await child.wait()

if __name__ == "__main__":
    for method in ["fork", "spawn", "forkserver"]:
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(sum(pool.map(abs, [-1, -2])))
    with multiprocessing.Manager() as manager:
        print(manager.list([4])[0])
    pty.openpty(), getpass.getuser(), sqlite3.connect("db").execute("pragma journal_mode=wal")
    print(*asyncio.run(echo()))
"""

JAVA = """
public class Main {
    public static void main(String[] args) throws Exception {
        java.net.InetAddress.getLocalHost();
        java.nio.file.Files.createTempFile("a", "b");
        javax.net.ssl.SSLContext.getDefault();
        int status = new ProcessBuilder("true").start().waitFor();
        System.out.println(System.getProperty("user.home") + " " + status);
    }
}
"""

NODE = """
const assert = require("node:assert");
require("node:test")("serves", async () => {
  const server = require("node:http").createServer((_, reply) => reply.end("up")).listen(0);
  const reply = await fetch(`http://localhost:${server.address().port}`);
  assert.equal(await reply.text(), "up");
  require("node:os").networkInterfaces();
  await require("node:fs/promises").writeFile("passed", require("node:os").userInfo().homedir);
  server.close();
  server.closeAllConnections();
});
"""


def test_gcc_make_and_gdb(any_box):
    any_box.write("main.c", '#include <stdio.h>\nint main(void) { puts("built"); }\n')
    any_box.write("Makefile", "CFLAGS = -g\ntest: main\n\t@./main\n")
    assert any_box.durward("run", "--", "make", "-sj2", "test").stdout == "built\n"
    assert "Breakpoint 1, main" in any_box.run("gdb -batch -ex 'b main' -ex run ./main").stdout


def test_python_with_a_virtual_environment_processes_and_asyncio(any_box):
    any_box.write("main.py", PYTHON)
    done = any_box.run("python3 -m venv .venv; .venv/bin/python main.py")
    assert (done.stdout.split(), done.stderr) == (["3", "3", "3", "4", "async", "0"], "")


def test_npm_test(any_box):
    any_box.write("package.json", '{"scripts": {"test": "node --test"}}')
    any_box.write("main.test.js", NODE)
    any_box.durward("run", "--", "npm", "test")
    assert (any_box.work / "passed").read_text() == "/cage/home"


def test_java(any_box):
    any_box.write("Main.java", JAVA)
    done = any_box.run("javac Main.java; java Main")
    assert (done.stdout, done.stderr) == ("/cage/home 0\n", "")


def test_archives_and_copies_keep_their_modes(any_box):
    any_box.write("dir/file", "text", 0o750)
    any_box.run(
        """tar --owner=77 -cf a.tar dir; mkdir out; tar xf a.tar -C out
        cp -a out/dir copy; diff -r dir copy"""
    )
    assert (any_box.work / "copy/file").stat().st_mode & 0o777 == 0o750
