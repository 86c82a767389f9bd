//go:build unix

package cli_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// terminal is a command with a person at the keyboard.
type terminal struct {
	running

	keyboard, device *os.File
	echoing          *term.State
}

func (s shell) atTerminal(t *testing.T, args ...string) *terminal {
	t.Helper()
	keyboard, device, err := pty.Open()
	must(t, err)
	t.Cleanup(func() {
		device.Close()
		keyboard.Close()
	})
	at := &terminal{keyboard: keyboard, device: device}
	at.echoing = at.state(t)
	at.Cmd = s.command(t, garrettest.Binary(t), args...)
	at.Stdin, at.Stdout, at.Stderr = device, device, device
	must(t, at.Start())
	go func() { _, _ = io.Copy(&at.output, keyboard) }() // ends with an error when the terminal closes
	return at
}

func (at *terminal) state(t *testing.T) *term.State {
	t.Helper()
	state, err := term.GetState(int(at.device.Fd()))
	must(t, err)
	return state
}

func (at *terminal) echoes(t *testing.T) bool {
	t.Helper()
	return *at.state(t) == *at.echoing
}

func (at *terminal) awaitQuestion(t *testing.T, question string) {
	t.Helper()
	at.await(t, question)
	garrettest.Eventually(t, "the echo is off", func() bool { return !at.echoes(t) })
}

func (at *terminal) answer(t *testing.T, question, answer string) {
	t.Helper()
	at.awaitQuestion(t, question)
	_, err := at.keyboard.WriteString(answer + "\n")
	must(t, err)
}

func (at *terminal) ends(t *testing.T, code int, text string) {
	t.Helper()
	if err := at.Wait(); at.ProcessState.ExitCode() != code {
		t.Fatalf("got %v, want exit code %d: %s", err, code, at.output.String())
	}
	at.await(t, text)
	if strings.Contains(at.output.String(), password) || !at.echoes(t) {
		t.Errorf("the password was shown, or the echo stayed off: %q", at.output.String())
	}
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	s, ines := newSite(t), newShell(t)
	link := s.invite(t, "ines")

	at := ines.atTerminal(t, "login", link)
	at.answer(t, "New password for ines", password)
	at.answer(t, "The same again", "something else")
	at.ends(t, 1, "the passwords differ")

	at = ines.atTerminal(t, "login", link)
	at.answer(t, "New password for ines", password)
	at.answer(t, "The same again", password)
	at.ends(t, 0, "Signed in")

	at = ines.atTerminal(t, "login")
	at.awaitQuestion(t, "Password for ines")
	must(t, at.Process.Signal(os.Interrupt))
	at.ends(t, 1, "interrupt")

	at = ines.atTerminal(t, "login")
	at.answer(t, "Password for ines", password)
	at.ends(t, 0, "Signed in")
}
