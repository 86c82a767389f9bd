package storetest

import (
	"crypto/rand"
	"net/http"
	"sync"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// What the fake of Azure accepts. The resource is a private cloud's keyVaultResourceURL.
const (
	AzureTenantID     = "11111111-1111-1111-1111-111111111111"
	AzureClientID     = "22222222-2222-2222-2222-222222222222"
	AzureClientSecret = "azure-client-secret"
	AzureResource     = "https://vault.azure.example"
)

// Azure is a fake whose URL is both a Key Vault and a private cloud's activeDirectoryEndpoint.
type Azure struct {
	URL string
	CA  string // in PEM

	token   string
	secrets sync.Map
}

// StartAzure runs one until the test ends.
func StartAzure(t testing.TB) *Azure {
	a := &Azure{token: rand.Text()}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /"+AzureTenantID+"/oauth2/v2.0/token", a.login)
	routes.HandleFunc("GET /secrets/{name}/{version...}", a.read)
	routes.HandleFunc("GET /secrets/{name}", a.read)
	a.URL, a.CA = serveTLS(t, routes)
	return a
}

// Set adds a version of a secret, which becomes its latest.
func (a *Azure) Set(name, version, value string) {
	a.secrets.Store(name+"/"+version, value)
	a.secrets.Store(name+"/", value)
}

func (a *Azure) login(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("scope") != AzureResource+"/.default":
		reply(w, http.StatusBadRequest, garrettest.Object{"error": "invalid_scope"})
	case r.PostFormValue("client_id") != AzureClientID || r.PostFormValue("client_secret") != AzureClientSecret:
		reply(w, http.StatusUnauthorized, garrettest.Object{"error": "invalid_client"})
	default:
		reply(w, http.StatusOK, garrettest.Object{"token_type": "Bearer", "expires_in": 3599, "access_token": a.token})
	}
}

func (a *Azure) read(w http.ResponseWriter, r *http.Request) {
	value, found := a.secrets.Load(r.PathValue("name") + "/" + r.PathValue("version"))
	switch {
	case r.Header.Get("Authorization") != "Bearer "+a.token:
		w.Header().Set("WWW-Authenticate", `Bearer authorization="https://`+r.Host+"/"+AzureTenantID+`", resource="`+AzureResource+`"`)
		reply(w, http.StatusUnauthorized, garrettest.Object{}.With("error.code", "Unauthorized"))
	case !found:
		reply(w, http.StatusNotFound, garrettest.Object{}.With("error.code", "SecretNotFound"))
	default:
		reply(w, http.StatusOK, garrettest.Object{"id": "https://" + r.Host + r.URL.Path, "value": value})
	}
}
