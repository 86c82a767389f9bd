package garrettest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// Terminal is a command with a person at the keyboard.
type Terminal struct {
	*exec.Cmd

	Screen Logs

	keyboard, device *os.File
	echoing          term.State
	secrets          []string
}

// AtTerminal starts a command.
func AtTerminal(t testing.TB, command *exec.Cmd) *Terminal {
	t.Helper()
	keyboard, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	at := &Terminal{Cmd: command, keyboard: keyboard, device: device}
	t.Cleanup(func() {
		device.Close()
		keyboard.Close()
		if t.Failed() {
			t.Logf("the screen of %s:\n%s", command, at.Screen.String())
		}
	})
	at.echoing = at.state(t)
	at.Stdin, at.Stdout, at.Stderr = device, device, device
	if err := at.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(&at.Screen, keyboard) }() // ends with an error when the terminal closes
	return at
}

func (at *Terminal) state(t testing.TB) term.State {
	t.Helper()
	state, err := term.GetState(int(at.device.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	return *state
}

// Await waits until the screen holds a text.
func (at *Terminal) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the screen holds "+text, func() bool { return strings.Contains(at.Screen.String(), text) })
}

// AwaitHidden waits for a question whose answer is not echoed.
func (at *Terminal) AwaitHidden(t testing.TB, question string) {
	t.Helper()
	at.Await(t, question)
	Eventually(t, "the echo is off", func() bool { return at.state(t) != at.echoing })
}

// Answer waits for a question, and types a line.
func (at *Terminal) Answer(t testing.TB, question, answer string) {
	t.Helper()
	at.Await(t, question)
	if _, err := at.keyboard.WriteString(answer + "\n"); err != nil {
		t.Fatal(err)
	}
}

// AnswerHidden is [Terminal.Answer] with a secret.
func (at *Terminal) AnswerHidden(t testing.TB, question, secret string) {
	t.Helper()
	at.AwaitHidden(t, question)
	at.secrets = append(at.secrets, secret)
	at.Answer(t, question, secret)
}

// Ends waits for an exit code and a text. No secret may have been shown, and the echo must be back.
func (at *Terminal) Ends(t testing.TB, code int, text string) {
	t.Helper()
	if err := at.Wait(); at.ProcessState.ExitCode() != code {
		t.Fatalf("got %v, want exit code %d", err, code)
	}
	at.Await(t, text)
	for _, secret := range at.secrets {
		if strings.Contains(at.Screen.String(), secret) {
			t.Error("a secret was shown")
		}
	}
	if at.state(t) != at.echoing {
		t.Error("the echo stayed off")
	}
}
