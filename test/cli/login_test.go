package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s, ines := newSite(t), newShell(t)
	link := s.invite(t, "ines")
	ines.garret(t, "login", link).fails(t, "not a terminal", "--password-stdin")
	ines.piping("short").garret(t, "login", link, "--password-stdin").fails(t, "8 to 1024 characters", "The link still works")
	ines.piping(password).garret(t, "login", link, "--password-stdin").succeeds(t).lacks(t, password)
	ines.piping("another password").garret(t, "login", link, "--password-stdin").fails(t, "A link works once", "garret user invite")
	ines.garret(t, "whoami").succeeds(t, "ines")
}

func TestLinkExpires(t *testing.T) {
	t.Parallel()
	s := newSite(t, garrettest.WithFakeClock())
	brief, usual := s.invite(t, "ines", "--ttl", "1h"), s.invite(t, "omar")
	s.Clock.Step(2 * time.Hour)
	newShell(t).piping(password).garret(t, "login", brief, "--password-stdin").fails(t, "until it expires")
	newShell(t).piping(password).garret(t, "login", usual, "--password-stdin").succeeds(t)
}

func TestInviteAlsoResets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.newTeam(t, "ops")
	s.admin.garret(t, "user", "invite", "ines", "--team", "opps").fails(t, `"opps" not found`)
	s.Admin().Get(t, "users/ines").Want(t, http.StatusNotFound)

	ines := s.newInes(t, "--team", "ops", "--email", "ines@example.org")
	s.Admin().Get(t, "users/ines").Want(t, http.StatusOK, "ines@example.org")
	link := s.admin.garret(t, "user", "invite", "ines", "--team", "ops", "--email", "ines@example.com").succeeds(t, "exists").word(t)
	s.Admin().Get(t, "users/ines").Want(t, http.StatusOK, "ines@example.com")
	s.Admin().Get(t, "teams/ops").Want(t, http.StatusOK, `"users":["ines"]`)

	ines.piping("a newer password").garret(t, "login", link, "--password-stdin").succeeds(t)
	ines.piping(password).garret(t, "login", "--password-stdin").fails(t, "Forgotten your password?")
	ines.garret(t, "user", "invite", "admin").fails(t, "cannot")
}

func TestPasswordAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.newInes(t)
	for name, tc := range map[string]struct{ stdin, refusal string }{
		"with a line ending": {password + "\n", ""},
		"from Windows":       {"\ufeff" + password + "\r\n", ""},
		"in UTF-16":          {"\xff\xfep\x00w\x00", "not UTF-8"},
		"with a second line": {"ines\n" + password, "more than one line"},
		"empty":              {"\n", "is empty"},
		"far too long":       {strings.Repeat("x", 1<<20), "longer than 4 KiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ines := newShell(t).with("GARRET_USERNAME=ines", "GARRET_CA_FILE="+s.caFile)
			if got := ines.piping(tc.stdin).garret(t, "login", s.URL, "--password-stdin"); tc.refusal == "" {
				got.succeeds(t, "as ines")
			} else {
				got.fails(t, tc.refusal)
			}
		})
	}
}

func TestSessionsEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ines := s.newInes(t)
	first := ines.sessionKey(t)
	s.As(first).Get(t, "users/ines").Want(t, http.StatusOK)

	ines.piping(password).garret(t, "login", "--password-stdin").succeeds(t, "as ines").lacks(t, "Warning")
	s.As(first).Get(t, "users/ines").Want(t, http.StatusUnauthorized)

	second := ines.sessionKey(t)
	ines.garret(t, "logout").succeeds(t, "Signed out")
	s.As(second).Get(t, "users/ines").Want(t, http.StatusUnauthorized)
	ines.garret(t, "whoami").fails(t, "not signed in", "garret login")
	ines.garret(t, "logout").succeeds(t, "not signed in")
}

func TestLogoutSparesOtherKeys(t *testing.T) {
	t.Parallel()
	s, admin := newSite(t), newShell(t)
	admin.garret(t, "login", "--kubeconfig", s.kubeconfig).succeeds(t)
	admin.garret(t, "logout").succeeds(t, "has not been revoked")
	s.Admin().Get(t, "users/admin").Want(t, http.StatusOK)
}

func TestLogoutForgetsWhenTheServerIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ines := s.newInes(t)
	s.Stop(t)
	ines.garret(t, "logout").fails(t, "may still work", "garret key revoke")
	if path := ines.session(t); path != "" {
		t.Errorf("%s is still there", path)
	}
}

func TestSessionFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	shared := filepath.Join(t.TempDir(), "was-shared")
	must(t, os.WriteFile(shared, nil, 0o644))
	for _, path := range []string{shared, filepath.Join(t.TempDir(), "new", "folder", "file")} {
		admin := newShell(t).with("GARRET_CONFIG=" + path)
		admin.with("GARRET_ACCESS_KEY="+s.AdminToken).garret(t, "login", s.URL, "--ca-file", s.caFile).succeeds(t)
		admin.garret(t, "whoami").succeeds(t, "admin")
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != 0o600 || admin.session(t) != "" {
			t.Errorf("got mode %v and also the file %q, want 0600 and no other", info.Mode(), admin.session(t))
		}
	}

	before := readFile(t, s.kubeconfig)
	s.admin.garret(t, "login", s.URL, "--config", s.kubeconfig).fails(t, "does not hold a session").lacks(t, s.AdminToken)
	if readFile(t, s.kubeconfig) != before {
		t.Error("a file that is no session was overwritten")
	}
}
