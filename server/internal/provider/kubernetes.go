package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/garret-io/garret/server/internal/cluster"
)

// KubernetesConfig describes a namespace of some cluster.
type KubernetesConfig struct {
	Dialer *net.Dialer `json:"-"`
	Retry  Retry

	Server                string
	CA                    []byte
	Token                 string
	ClientCert, ClientKey []byte
	// Kubeconfig replaces Server, CA and the credentials.
	Kubeconfig []byte
	// Transport reaches Server in place of Dialer, CA and ClientCert. It stays its owner's to close.
	Transport http.RoundTripper `json:"-"`

	// Namespace is "default" if empty.
	Namespace string
	// AnyNamespace lets an entry's metadata name another.
	AnyNamespace bool
}

// Kubernetes keeps values in Secrets.
type Kubernetes struct {
	config KubernetesConfig
	trust  *tls.Config
	pool   *Pool
	key    sessionKey
}

const kubernetesPeer = "the store's cluster"

// Kubernetes makes a client.
func (s Settings) Kubernetes(config KubernetesConfig) (*Kubernetes, error) {
	var serverName string
	var unverified bool
	if len(config.Kubeconfig) > 0 {
		parsed, err := cluster.ParseKubeconfig(config.Kubeconfig)
		if err != nil {
			return nil, fmt.Errorf("the kubeconfig cannot be used: %w", err)
		}
		if parsed.Proxy != nil {
			return nil, errors.New("the kubeconfig cannot be used: it has a proxy-url")
		}
		config.Server, config.CA, config.Token = parsed.Host, parsed.CAData, parsed.BearerToken
		config.ClientCert, config.ClientKey = parsed.CertData, parsed.KeyData
		serverName, unverified = parsed.ServerName, parsed.Insecure
	}
	config.Token, config.Namespace = strings.TrimSpace(config.Token), cmp.Or(config.Namespace, "default")
	switch {
	case config.Token == "" && len(config.ClientCert) == 0 && config.Transport == nil:
		return nil, errors.New("a Kubernetes store needs a token or a client certificate")
	case !httpguts.ValidHeaderFieldValue(config.Token):
		return nil, errors.New("the token has a control character")
	case len(validation.IsDNS1123Label(config.Namespace)) > 0:
		return nil, fmt.Errorf("%q is not the name of a namespace", config.Namespace)
	case !strings.Contains(config.Server, "://"):
		config.Server = "https://" + config.Server
	}
	var err error
	if config.Server, err = baseURL("the cluster's address", config.Server, "https"); err != nil {
		return nil, err
	}
	k := &Kubernetes{config: config, pool: s.Pool}
	if k.trust, err = s.trust(config.CA); err != nil {
		return nil, err
	}
	k.trust.ServerName, k.trust.InsecureSkipVerify = serverName, unverified
	if err := present(k.trust, config.ClientCert, config.ClientKey); err != nil {
		return nil, err
	}
	k.key, err = keyOf(config.Dialer, config)
	return k, err
}

// Validate asks the cluster whether the credentials may read Secrets, which every push begins with.
func (k *Kubernetes) Validate(ctx context.Context) error {
	var review authorizationv1.SelfSubjectAccessReview
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Namespace: k.config.Namespace, Verb: "get", Resource: "secrets"}
	if err := k.call(ctx, http.MethodPost, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review, &review); err != nil || review.Status.Allowed {
		return err
	}
	// The right may be limited to some names, which only the list of rules shows.
	rules := authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: k.config.Namespace}}
	if err := k.call(ctx, http.MethodPost, "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", &rules, &rules); err != nil {
		return err
	}
	for _, rule := range rules.Status.ResourceRules {
		if covers(rule.APIGroups, "") && covers(rule.Resources, "secrets") && covers(rule.Verbs, "get") {
			return nil
		}
	}
	return fmt.Errorf("the store's credentials may not get Secrets in the namespace %q", k.config.Namespace)
}

func covers(granted []string, wanted string) bool {
	return slices.Contains(granted, wanted) || slices.Contains(granted, "*")
}

const lacksRequiredKey = "the Secret lacks something that its type requires"

var kubernetesPhrases = []known{
	{"field is immutable", "the Secret is immutable"},
	{"Too long", "the Secret would be too large"},
	{"Required value", lacksRequiredKey},
	{"a valid config key", "a key has a character that Secrets do not allow"},
	{"exceeded quota", "a quota is used up"},
	{"being terminated", "the namespace is being deleted"},
	{`"kind":"namespaces"`, "there is no such namespace"},
}

func (k *Kubernetes) call(ctx context.Context, method, path string, body, into any) error {
	link := &wire{peer: kubernetesPeer, transport: k.config.Transport}
	if link.transport == nil {
		var release func()
		link, release = borrow(k.pool, k.key, func() *wire { return newWire(kubernetesPeer, k.config.Dialer, k.trust) })
		defer release()
	}
	header := http.Header{"User-Agent": {"garret"}}
	if k.config.Token != "" {
		header.Set("Authorization", "Bearer "+k.config.Token)
	}
	got, err := link.call(ctx, k.config.Retry, request{method, k.config.Server + path, header, body})
	switch {
	case err != nil:
		return err
	case got.status == http.StatusConflict:
		return errRaced
	case !got.ok():
		return got.refusal(kubernetesPeer, method+" "+path, kubernetesPhrases)
	case into != nil && !decodeJSON(got.body, into):
		return errStrange("Kubernetes")
	}
	return nil
}
