//go:build unix

package cli_test

import (
	"os"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func (s shell) atTerminal(t *testing.T, args ...string) *garrettest.Terminal {
	t.Helper()
	return garrettest.AtTerminal(t, s.command(t, garrettest.Binary(t), args...))
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	s, ines := newSite(t), newShell(t)
	link := s.invite(t, "ines")

	at := ines.atTerminal(t, "login", link)
	at.AnswerHidden(t, "New password for ines", password)
	at.AnswerHidden(t, "The same again", "something else")
	at.Ends(t, 1, "the passwords differ")

	at = ines.atTerminal(t, "login", link)
	at.AnswerHidden(t, "New password for ines", password)
	at.AnswerHidden(t, "The same again", password)
	at.Ends(t, 0, "Signed in")

	at = ines.atTerminal(t, "login")
	at.AwaitHidden(t, "Password for ines")
	must(t, at.Process.Signal(os.Interrupt))
	at.Ends(t, 1, "interrupt")

	at = ines.atTerminal(t, "login")
	at.AnswerHidden(t, "Password for ines", password)
	at.Ends(t, 0, "Signed in")
}
