package cli_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestKeyScope(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.newTeam(t, "ops")
	key := s.As(s.admin.garret(t, "key", "create", "narrow", "--verb", "get", "--resource", "team,user/profile", "--resource-name", "ops,admin").word(t))
	key.Get(t, "teams/ops").Want(t, http.StatusOK)
	key.Get(t, "users/admin/profile").Want(t, http.StatusOK)
	key.Get(t, "teams/loft-admins").Want(t, http.StatusForbidden)
	key.Get(t, "users/admin").Want(t, http.StatusForbidden)
	key.Delete(t, "teams/ops").Want(t, http.StatusForbidden)
	s.admin.garret(t, "key", "list").succeeds(t, "get on teams named ops,admin,users/profile named ops,admin")

	key = s.As(s.admin.garret(t, "key", "create", "-n", "vault").word(t))
	key.Get(t, "namespaces/vault/sharedsecrets").Want(t, http.StatusOK)
	key.Get(t, "namespaces/other/sharedsecrets").Want(t, http.StatusForbidden)
}

func TestKeyLifetime(t *testing.T) {
	t.Parallel()
	s := newSite(t, garrettest.WithFakeClock())
	fixed := s.As(s.admin.garret(t, "key", "create", "--ttl", "2d").word(t))
	sliding := s.As(s.admin.garret(t, "key", "create", "--idle", "2d").succeeds(t, "if unused").word(t))
	s.Clock.Step(36 * time.Hour)
	fixed.Get(t, "users/admin").Want(t, http.StatusOK)
	sliding.Get(t, "users/admin").Want(t, http.StatusOK)
	s.Clock.Step(36 * time.Hour)
	fixed.Get(t, "users/admin").Want(t, http.StatusUnauthorized)
	sliding.Get(t, "users/admin").Want(t, http.StatusOK)
}

func TestKeysOfOthers(t *testing.T) {
	t.Parallel()
	s, pipeline := newSite(t), newShell(t)
	s.newTeam(t, "ops")
	ines := s.newInes(t)
	hers := s.admin.garret(t, "key", "create", "hers", "--user", "ines", "-o", "json").object(t).Text("spec.key")
	theirs := s.admin.garret(t, "key", "create", "theirs", "--team", "ops").word(t)
	s.admin.garret(t, "key", "create", "theirs").fails(t, "already exists", "Choose another")
	ines.garret(t, "key", "create", "--user", "admin").fails(t, "cannot")

	ines.garret(t, "key", "list", "-o", "yaml").succeeds(t, "kind: UserAccessKeys", "name: hers").lacks(t, hers, "theirs")
	s.admin.garret(t, "key", "list", "--team", "ops").succeeds(t, "theirs").lacks(t, "\nhers")
	pipeline.garret(t, "login", s.URL, "--access-key", theirs, "--ca-file", s.caFile).succeeds(t, "as team ops")
	pipeline.garret(t, "whoami").succeeds(t, "Team:", "theirs (User)")

	s.admin.garret(t, "key", "revoke", "mistyped", "hers", "theirs").fails(t, `"mistyped" not found`, "garret key list", "Revoked the key theirs")
	s.As(hers).Get(t, "users/ines").Want(t, http.StatusUnauthorized)
	pipeline.garret(t, "whoami").fails(t, "To sign in again")
}
