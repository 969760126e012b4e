"""What happens on a terminal: tables, the progress bar and tercet shell."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios

from support import TERCET, TercetTest

PATIENCE = 60


class Terminal:
    """tercet on a pseudo-terminal of its own."""

    def __init__(self, folder, arguments, **streams):
        self.fd, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
        self.child = subprocess.Popen(
            [TERCET, *arguments], cwd=folder, start_new_session=True,
            env={**os.environ, "HOME": str(folder), "TERM": "xterm"},
            preexec_fn=lambda: fcntl.ioctl(inner, termios.TIOCSCTTY, 0),
            **{"stdin": inner, "stdout": inner, "stderr": inner, **streams})
        os.close(inner)
        self.unread = b""

    def close(self):
        self.child.kill()
        self.child.__exit__(None, None, None)
        os.close(self.fd)

    def read(self):
        if not select.select([self.fd], [], [], PATIENCE)[0]:
            raise AssertionError(f"nothing follows {self.unread!r}")
        try:
            more = os.read(self.fd, 65536)
        except OSError:
            return False
        self.unread += more
        return bool(more)

    def until(self, text):
        """Returns what was shown before the text."""
        while text.encode() not in self.unread:
            if not self.read():
                raise AssertionError(f"no {text!r} in {self.unread!r}")
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def rest(self):
        while self.read():
            pass
        return self.unread.decode()

    def type(self, keys):
        """Waits for the line editor to take the terminal over first."""
        while termios.tcgetattr(self.fd)[3] & termios.ICANON:
            select.select([], [], [], 0.005)
        os.write(self.fd, keys.encode())


class TerminalTest(TercetTest):
    def start(self, *arguments, **streams):
        terminal = Terminal(self.folder, arguments, **streams)
        self.addCleanup(terminal.close)
        return terminal


class Output(TerminalTest):
    def test_a_terminal_gets_a_table(self):
        shown = self.start("query", "SELECT 1 AS a").rest()
        self.assertTrue(shown.endswith(" a\r\n---\r\n 1\r\n(1 row)\r\n"), shown)

    def test_a_plot_replaces_the_rows(self):
        self.write("a.csv", "t,v\n1,777\n")
        shown = self.start("lttb", "a.csv", "--plot", "a.svg").rest()
        self.assertIn("a.svg", shown)
        self.assertNotIn("777", shown)

    def test_it_does_not_wait_for_input_that_was_forgotten(self):
        for command in "query", "lttb":
            self.assertEqual(self.start(command).child.wait(PATIENCE), 2)

    def test_long_work_shows_a_bar_and_erases_it(self):
        terminal = self.start("query", "SELECT * FROM '-'", "-o", "out.csv", stdin=subprocess.PIPE)
        terminal.until("working")
        terminal.child.communicate(b"a\n1\n")
        self.assertTrue(terminal.rest().endswith("\r\x1b[K"))
        self.assertEqual((self.folder / "out.csv").read_text(), "a\n1\n")


class Shell(TerminalTest):
    def open_shell(self, *flags):
        self.shell = self.start("shell", "--format", "csv", *flags)
        self.shell.until("tercet> ")

    def enter(self, keys, prompt="\ntercet> "):
        self.shell.type(keys)
        return self.shell.until(prompt)

    def test_statements_span_lines_and_errors_end_only_their_own(self):
        self.open_shell()
        self.enter("SELECT 'a;\n", "...> ")
        self.assertIn('v\r\n"a;\r\né"', self.enter("é' AS v; -- done\n"))
        self.assertIn("error: ", self.enter("SELECT nothing;\n"))
        self.assertIn("DESCRIBE", self.enter("help\n"))
        self.shell.type("quit\n")
        self.assertEqual(self.shell.child.wait(PATIENCE), 0)

    def test_history_outlives_the_shell_and_is_private(self):
        self.open_shell()
        self.enter("SELECT 6 * 7;\n")
        self.enter("CREATE USER u PASSWORD 'not kept';\n")
        self.shell.type("\x04")
        self.assertEqual(self.shell.child.wait(PATIENCE), 0)
        self.open_shell()
        self.assertIn("42", self.enter("\x1b[A\n"))
        self.assertEqual((self.folder / ".tercet_history").stat().st_mode & 0o777, 0o600)

    def test_tab_completes_paths_tables_and_columns(self):
        self.write("readings.csv", "humidity\n55\n")
        self.open_shell("--table", "greenhouse=readings.csv")
        self.enter("SELECT * FROM 'rea\t", "dings.csv")
        self.assertIn("55", self.enter("';\n"))
        self.enter("SELECT hum\t", "idity")
        self.enter(" + 1 FROM gree\t", "nhouse")
        self.assertIn("56", self.enter(";\n"))

    def test_ctrl_c_drops_a_line_and_cancels_a_statement(self):
        os.mkfifo(self.folder / "slow.csv")
        self.open_shell()
        self.enter("SELECT 'open\n", "...> ")
        self.enter("\x03")
        self.shell.type("SELECT * FROM 'slow.csv';\n")
        with open(self.folder / "slow.csv", "w"):
            self.shell.until("working")
            os.write(self.shell.fd, b"\x03")
            self.assertIn("error: ", self.shell.until("tercet> "))
        self.assertIn("42", self.enter("SELECT 6 * 7;\n"))

    def test_termination_ends_it(self):
        self.open_shell()
        self.enter("SEL", "SEL")
        self.shell.child.terminate()
        self.assertEqual(self.shell.child.wait(PATIENCE), -signal.SIGTERM)

    def test_piped_input_is_a_script(self):
        self.assertEqual(self.succeed("shell", stdin="SELECT 1 AS a;").stdout, "a\n1\n")
