package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"helm.sh/helm/v4/pkg/release"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// store is Helm's storage in Secrets, with Garret's marks. Helm stores a
// revision after it has rendered it and before it applies any of it, which
// makes Create the place to refuse one.
type store struct {
	driver.Driver
	secrets    *annotatedSecrets
	owner      string
	historyMax int
	// admit may refuse a revision, or add to it.
	admit func(*releasev1.Release) error

	// created says that a revision has been stored.
	created bool
	// unsaved is the failure of the latest update. Helm only logs some.
	unsaved error
}

func newStore(secrets corev1client.SecretInterface, owner string, historyMax int, admit func(*releasev1.Release) error) *store {
	annotated := &annotatedSecrets{SecretInterface: secrets}
	return &store{Driver: driver.NewSecrets(annotated), secrets: annotated, owner: owner, historyMax: historyMax, admit: admit}
}

func (s *store) Create(_ string, stored release.Releaser) error {
	revision, err := asRevision(stored)
	if err != nil {
		return err
	}
	if err := s.admit(revision); err != nil {
		return err
	}
	s.mark(revision)
	revision.Labels[madeByLabel] = madeBy(s.owner, revision)
	s.created = true
	pruning := storage.Init(s.Driver) // here, so that a refused revision prunes nothing
	pruning.MaxHistory = s.historyMax
	return pruning.Create(revision)
}

func (s *store) Update(key string, stored release.Releaser) error {
	revision, err := asRevision(stored)
	if err != nil {
		return err
	}
	s.mark(revision)
	s.unsaved = s.Driver.Update(key, revision)
	return s.unsaved
}

func (s *store) mark(revision *releasev1.Release) {
	revision.Labels = merged(revision.Labels)
	delete(revision.Labels, heldByLabel)
	if isHeld(revision.Info.Status.String()) {
		revision.Labels[heldByLabel] = s.owner
	}
	known := recordOf(revision)
	s.secrets.annotations = merged(known.Annotations)
	if known.RepoURL != "" {
		s.secrets.annotations[urlAnnotation] = known.RepoURL
	}
}

func madeBy(owner string, revision *releasev1.Release) string {
	return fmt.Sprintf("%s.%d", owner, revision.Version)
}

// recordOf returns an empty record for a revision that Garret did not make.
func recordOf(revision *releasev1.Release) (known record) {
	if revision.Chart != nil && revision.Chart.Metadata != nil {
		_ = json.Unmarshal([]byte(revision.Chart.Metadata.Annotations[recordAnnotation]), &known)
	}
	return known
}

func asRevision(stored release.Releaser) (*releasev1.Release, error) {
	revision, ok := stored.(*releasev1.Release)
	if !ok || revision.Info == nil {
		return nil, fmt.Errorf("a stored revision of the release is damaged (%T)", stored)
	}
	return revision, nil
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// annotatedSecrets adds annotations, which Helm's driver has no place for, to the next Secret written.
type annotatedSecrets struct {
	corev1client.SecretInterface
	annotations map[string]string
}

func (s *annotatedSecrets) Create(ctx context.Context, secret *corev1.Secret, options metav1.CreateOptions) (*corev1.Secret, error) {
	secret.Annotations = s.annotations
	return s.SecretInterface.Create(ctx, secret, options)
}

func (s *annotatedSecrets) Update(ctx context.Context, secret *corev1.Secret, options metav1.UpdateOptions) (*corev1.Secret, error) {
	secret.Annotations = s.annotations
	return s.SecretInterface.Update(ctx, secret, options)
}
