package cli_test

import (
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestSharedSecrets(t *testing.T) {
	t.Parallel()
	const binary = "\xef\xbb\xbf\x00\xff\x1b[2J\r\n\n"
	s := newSite(t)
	user := func(name string) shell {
		key := s.Admin().Enrol(t, garrettest.User(name, "loft-management-secret-creator"))
		return newShell(t).with("GARRET_KUBECONFIG=" + key.Kubeconfig(t))
	}
	ines, jo := user("ines"), user("jo")
	wantValue := func(want string, args ...string) {
		t.Helper()
		if got := ines.garret(t, append([]string{"secret", "get"}, args...)...).succeeds(t).stdout; got != want {
			t.Errorf("%v holds %.50q, want %.50q", args, got, want)
		}
	}

	ines.piping("hunter2\n").garret(t, "secret", "set", "db.password").succeeds(t, "loft/db", "ends with a line break").lacks(t, "hunter2")
	wantValue("hunter2\n", "db")
	ines.garret(t, "secret", "set", "db.tls.key", "--from-file", garrettest.WriteFile(t, "key", binary)).succeeds(t).lacks(t, "Warning")
	wantValue(binary, "db.tls.key")
	largest := strings.Repeat("x", 1<<20)
	ines.piping(largest).garret(t, "secret", "set", "example.com", "--key", "token", "-n", "web").succeeds(t)
	wantValue(largest, "example.com", "--key", "token", "-n", "web")

	ines.garret(t, "secret", "set", "db.password", "in-sight").fails(t, "--from-file").lacks(t, "in-sight")
	ines.garret(t, "secret", "set", "db.password").fails(t, "it is empty")
	ines.piping(largest+"x").garret(t, "secret", "set", "db.password").fails(t, "longer than 1 MiB")
	ines.piping("unsaid").garret(t, "secret", "set", "db").fails(t, "such as db.password")
	ines.piping("unsaid").garret(t, "secret", "set", "db.a/b").fails(t, "spec.data").lacks(t, "unsaid", "dW5zYWlk")
	jo.piping("theirs").garret(t, "secret", "set", "db.password").fails(t, "cannot patch")
	wantValue("hunter2\n", "db.password")
	ines.garret(t, "secret", "get", "db").fails(t, "Its keys: password, tls.key.")
	ines.garret(t, "secret", "get", "absent.key").fails(t, "garret secret list")
	ines.garret(t, "secret", "list").succeeds(t, "password,tls.key", "example.com", "ines").lacks(t, "hunter2")
	ines.garret(t, "secret", "list", "-n", "loft").succeeds(t, "db").lacks(t, "example.com")
	jo.garret(t, "secret", "list").succeeds(t).lacks(t, "db")
	ines.garret(t, "__complete", "secret", "get", "").succeeds(t, "db.password\ndb.tls.key\n")

	atTerminal := func(args ...string) *garrettest.Terminal {
		return garrettest.AtTerminal(t, ines.command(t, garrettest.Binary(t), args...))
	}
	typing := atTerminal("secret", "set", "db.password")
	typing.AnswerHidden(t, "Value of password", "typed in")
	typing.Ends(t, 0, "Set the key")
	wantValue("typed in", "db.password")
	atTerminal("secret", "get", "db.password").Ends(t, 0, "typed in\r\n")
	atTerminal("secret", "get", "db.tls.key").Ends(t, 1, "a file or a pipe")
}
