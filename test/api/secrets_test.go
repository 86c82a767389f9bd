package api_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestSecretsStayOutOfErrorsAndLogs(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin := srv.Admin()
	const marker = "hush-hush-marker-8"
	encoded := base64.StdEncoding.EncodeToString([]byte(marker))
	secret := garrettest.Manifest("SharedSecret", "kept").With("metadata.namespace", "vault").With("spec.data.token", encoded)
	app := garrettest.Manifest("App", "kept").With("spec.config.chart", object{"name": "chart", "password": marker})
	apply(t, admin, "first", secret).Want(t, http.StatusCreated, encoded)
	apply(t, admin, "first", app).Want(t, http.StatusCreated, marker)
	yamlAdmin := admin.WithHeader("Content-Type", "application/yaml")
	wantNoSecret := func(where, text string) {
		t.Helper()
		for _, hidden := range []string{marker, encoded, srv.AdminToken} {
			if strings.Contains(text, hidden) {
				t.Errorf("%s: a secret shows in %.1000s", where, text)
			}
		}
	}

	for name, answer := range map[string]*garrettest.Response{
		"taken name":        admin.Post(t, pathOf(secret), secret),
		"not base64":        admin.Put(t, urlOf(secret), secret.With("spec.data.token", marker+"!")),
		"bad key":           admin.Put(t, urlOf(secret), secret.With("spec.data", object{"no key": encoded})),
		"wrong type":        admin.Put(t, urlOf(app), app.With("spec.config.chart.password", []string{marker})),
		"misspelt field":    admin.Put(t, urlOf(app)+"?fieldValidation=Strict", app.With("spec.config.chart.pasword", marker)),
		"invalid sibling":   admin.Put(t, urlOf(app), app.With("spec.config.chart.repoURL", "nowhere")),
		"broken JSON":       admin.Put(t, urlOf(app), `{"spec":{"helm":{"password":`+marker+`}}}`),
		"YAML alias":        yamlAdmin.Put(t, urlOf(app), "spec:\n  helm:\n    password: *"+marker),
		"YAML tag":          yamlAdmin.Put(t, urlOf(app), "spec:\n  helm:\n    password: !!int "+marker),
		"YAML mapping":      yamlAdmin.Put(t, urlOf(app), "spec:\n  helm:\n    password: {{"+marker+"}}"),
		"merge patch":       admin.Patch(t, urlOf(app), mergePatch, `{"spec":{"wait":"yes"}}`),
		"strategic patch":   admin.Patch(t, urlOf(secret), strategicPatch, secret.With("spec.data.$patch", "unheard-of")),
		"failed test":       admin.Patch(t, urlOf(secret), jsonPatch, `[{"op":"test","path":"/spec/data/token","value":"`+marker+`"}]`),
		"unknown operation": admin.Patch(t, urlOf(secret), jsonPatch, `[{"op":"set","path":"/spec/data/token","value":"`+encoded+`"}]`),
		"apply conflict":    apply(t, admin, "second", app.With("spec.config.chart.password", marker+"2")),
		"apply wrong type":  apply(t, admin, "first", secret.With("spec.data", marker)),
		"wrong token":       srv.As(marker).Get(t, urlOf(secret)),
	} {
		if answer.Code < http.StatusBadRequest || answer.Code >= http.StatusInternalServerError {
			t.Errorf("%s: got %d, want a refusal: %.300s", name, answer.Code, answer.Body)
			continue
		}
		wantNoSecret(name, fmt.Sprint(answer.Header, answer.Body))
	}
	srv.Stop(t)
	wantNoSecret("the log", srv.Logs.String())
}
