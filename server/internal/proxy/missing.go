package proxy

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/schema"
)

// This file tells those who could create a namespace that it is missing. A refusal
// would stop Helm, which reads before it creates, and `kubectl delete --ignore-not-found`.

func (e *exchange) mayLearnOfAbsence() bool {
	return e.action.Namespace != "" && e.action.Verb != schema.VerbWatch && e.foreign == nil &&
		e.session.Namespace(e.action.Namespace) == nil && !e.session.Allows(e.who, e.action) && e.mayCreateSpaces()
}

func (e *exchange) answerForMissingNamespace(ctx context.Context) error {
	switch lists := e.action.Verb == schema.VerbList; {
	case e.collection && !lists, e.applies():
		return apierrors.NewNotFound(cluster.Namespaces.GroupResource(), e.action.Namespace)
	case !lists:
		return apierrors.NewNotFound(e.action.GroupResource(), e.action.Name)
	}
	served, err := e.describe(ctx, e.action)
	if err != nil {
		return err
	}
	if served == nil {
		return apierrors.NewNotFound(e.action.GroupResource(), e.action.Name)
	}
	apiVersion := e.action.GroupResource().WithVersion(e.action.Version).GroupVersion().String()
	return e.reply(http.StatusOK, metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: served.Kind + "List"}, Items: []runtime.RawExtension{}})
}
