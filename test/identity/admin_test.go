package identity_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/garret-io/garret/server"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestAdminKeyFile(t *testing.T) {
	t.Parallel()
	secret, dataDir := chosenSecret(), t.TempDir()
	for cause, path := range map[string]string{
		"32 to 512":    garrettest.WriteFile(t, "key", "much-too-short\n"),
		"printable":    garrettest.WriteFile(t, "key", "\xff\xfe"+strings.Join(strings.Split(secret, ""), "\x00")), // UTF-16
		"no such file": filepath.Join(dataDir, "missing"),
	} {
		_, err := server.Start(garrettest.Context(t), server.Config{DataDir: dataDir, Listen: "127.0.0.1:0", AdminKeyFile: path})
		if err == nil {
			t.Fatalf("the server started, and should have said %q", cause)
		}
		if text := err.Error(); !strings.Contains(text, "--admin-key-file") || !strings.Contains(text, cause) || strings.Contains(text, "much-too-short") {
			t.Errorf("got %q, want the flag and %q, and not the key", text, cause)
		}
	}

	srv := garrettest.Start(t, garrettest.WithConfig(func(config *server.Config) {
		config.DataDir, config.AdminKeyFile = dataDir, garrettest.WriteFile(t, "key", "\ufeff"+secret+"\r\n")
	}))
	spare := wantAdmin(t, srv, secret)
	spare.Delete(t, "ownedaccesskeys/"+self(t, srv.As(secret)).Object(t).Text("status.accessKey")).Want(t, http.StatusOK)
	srv.Restart(t)
	wantRevoked(t, srv.As(secret)) // the file counts only for a new store
}

// wantAdmin returns a client with the key of another administrator, whom the secret has made one.
func wantAdmin(t *testing.T, srv *garrettest.Server, secret string) *client {
	t.Helper()
	wantFields(t, self(t, srv.As(secret)).Object(t), map[string]string{"status.user.name": "admin"})
	role := garrettest.Role(unique("role"),
		object{"apiGroups": []string{"*"}, "resources": []string{"*"}, "verbs": []string{"*"}},
		object{"nonResourceURLs": []string{"*"}, "verbs": []string{"*"}})
	srv.As(secret).Create(t, role)
	return srv.As(secret).Enrol(t, garrettest.User(unique("user"), role.Name()))
}

func recoverKey(t *testing.T, config server.Config) string {
	t.Helper()
	secret, err := server.Recover(garrettest.Context(t), config)
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func wantRecoveryAudited(t *testing.T, srv *garrettest.Server) {
	t.Helper()
	garrettest.Eventually(t, "the recovery is in the audit trail", func() bool {
		return strings.Contains(srv.Admin().Get(t, "events").Body, "system:garret:recover")
	})
}

func TestRecoverStoppedServer(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	srv.Stop(t)
	secret := recoverKey(t, srv.Config)
	srv.Restart(t)
	wantAdmin(t, srv, secret)
	wantRecoveryAudited(t, srv)

	mistyped := filepath.Join(t.TempDir(), "mistyped")
	if _, err := server.Recover(t.Context(), server.Config{DataDir: mistyped}); err == nil || !strings.Contains(err.Error(), "holds no store") {
		t.Errorf("got %v for a folder without a store", err)
	}
	if _, err := os.Stat(mistyped); err == nil {
		t.Error("the mistyped folder was made")
	}
}

func TestRecoverRunningServer(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	secrets := make([]string, 3)
	var recovering sync.WaitGroup
	for i := range secrets {
		recovering.Go(func() {
			var err error
			if secrets[i], err = server.Recover(t.Context(), srv.Config); err != nil {
				t.Error(err)
			}
		})
	}
	recovering.Wait()
	for _, secret := range secrets {
		wantAdmin(t, srv, secret)
	}
	wantRecoveryAudited(t, srv)
	wantNowhere(t, traces(t, srv), secrets...)
}

func TestRecoverOnExternalEtcd(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	wantAdmin(t, srv, recoverKey(t, srv.Config))

	elsewhere := srv.Config
	elsewhere.DataDir = t.TempDir()
	if _, err := server.Recover(t.Context(), elsewhere); err == nil || !strings.Contains(err.Error(), "key") {
		t.Errorf("got %v without the key file", err)
	}
	elsewhere.EncryptionKeyFile = filepath.Join(srv.Config.DataDir, "encryption.key")
	wantAdmin(t, srv, recoverKey(t, elsewhere))
}

func TestRecoverMendsDefaults(t *testing.T) {
	t.Parallel()
	const user, team, role = "users/admin", "teams/loft-admins", "clusterroletemplates/" + adminRole
	srv := garrettest.Start(t)
	other := wantAdmin(t, srv, srv.AdminToken)
	deleteAll := func(t *testing.T) {
		for _, path := range []string{user, team, role} {
			other.Delete(t, path).Want(t, http.StatusOK)
		}
	}
	for name, wreck := range map[string]func(*testing.T){
		"emptied": func(t *testing.T) {
			change(t, other, user, "spec", object{"disabled": true, "groups": nil})
			change(t, other, team, "spec", object{"groups": nil, "clusterRoles": nil})
			change(t, other, role, "spec", object{"management": false, "localClusterRoleTemplate": nil})
		},
		"deleted": deleteAll,
		"held by finalizers": func(t *testing.T) {
			for _, path := range []string{user, team, role} {
				change(t, other, path, "metadata.finalizers", []string{"example.org/keep"})
			}
			deleteAll(t)
		},
	} {
		t.Run(name, func(t *testing.T) {
			wreck(t)
			wantAdmin(t, srv, recoverKey(t, srv.Config))
		})
	}
	deleteAll(t)
	other.Create(t, garrettest.User("latecomer").With("spec.username", "admin").With("spec.subject", "admin"))
	wantAdmin(t, srv, recoverKey(t, srv.Config))
}

// The user may have been shut out because its key had leaked, or be somebody else by that name.
func TestRecoverPromotesNoOldCredential(t *testing.T) {
	t.Parallel()
	s := siteOf(t, garrettest.Start(t), garrettest.REST)
	other := wantAdmin(t, s.Server, s.AdminToken)
	setPassword(t, s.admin, "admin", password).Object(t)
	change(t, other, "users/admin", "spec.disabled", true)
	recoverKey(t, s.Config)
	wantRevoked(t, s.admin)
	s.login(t, "admin", password).Want(t, http.StatusUnauthorized)

	other.Delete(t, "users/admin").Want(t, http.StatusOK)
	other.Create(t, secretOf("namesake", cheapHash(t, password)))
	namesake := other.Enrol(t, garrettest.User("admin").With("spec.passwordRef.secretName", "namesake"))
	session := s.signIn(t, "admin", password)
	wantAdmin(t, s.Server, recoverKey(t, s.Config))
	wantRevoked(t, namesake, session)
	s.login(t, "admin", password).Want(t, http.StatusUnauthorized)
}
