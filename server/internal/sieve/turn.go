package sieve

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
)

// maxSeparateLists is how many namespaces are listed one by one. More are taken
// from one list of the whole cluster.
const maxSeparateLists = 16

// turn takes a watch's client from the shown namespaces to another sight.
type turn struct {
	*watcher

	target    sets.Set[string]
	announced sets.Set[string] // gained namespaces of which something has been sent
}

func (w *watcher) newTurn() *turn {
	return &turn{watcher: w, target: w.gaze.sight.Clone(), announced: sets.New[string]()}
}

func (t *turn) finish() { t.shown, t.digest = t.target, fingerprintOf(t.target) }

// sendInitialEvents is the turn from seeing nothing.
func (w *watcher) sendInitialEvents(ctx context.Context) error {
	t := w.newTurn()
	list, err := w.source.list(ctx, span{}, func(list *envelope, i item) error {
		if !w.out.begun {
			if err := w.out.flush(); err != nil {
				return err
			}
		}
		return t.tell(list, i)
	})
	if err != nil {
		return err
	}
	t.finish()
	w.position = list.Metadata.Version
	w.account.listed(w.digest, w.position)
	if w.query.SendInitialEvents != nil && w.query.AllowWatchBookmarks {
		if !list.hasRows && !strings.HasSuffix(list.Kind, "List") {
			// An informer would wait for ever after a bookmark of the wrong kind. After this it lists.
			return apierrors.NewBadRequest("sendInitialEvents across namespaces needs a listKind that is the kind and \"List\"; list, then watch")
		}
		end := map[string]string{metav1.InitialEventsAnnotationKey: "true"}
		if err := w.out.bookmark(list.itemType(), w.position, end); err != nil {
			return err
		}
	}
	if err := w.out.flush(); err != nil {
		return err
	}
	return w.catchUp(ctx)
}

// catchUp returns when the shown namespaces are the caller's present sight.
func (w *watcher) catchUp(ctx context.Context) error {
	for w.gaze.refresh(); w.gaze.digest != w.digest; w.gaze.refresh() {
		w.account.turned(w.gaze.digest, w.position)
		t := w.newTurn()
		if err := t.tellDifference(ctx); err != nil {
			return err
		}
		t.finish()
		if err := w.out.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) tellDifference(ctx context.Context) error {
	affected := t.shown.SymmetricDifference(t.target)
	if affected.Len() > maxSeparateLists {
		return t.tellOf(ctx, metav1.NamespaceAll, affected)
	}
	for _, namespace := range sets.List(affected) {
		if err := t.tellOf(ctx, namespace, sets.New(namespace)); err != nil {
			return err
		}
	}
	return nil
}

// tellOf sends what some namespaces held at the position, from one list.
func (t *turn) tellOf(ctx context.Context, scope string, namespaces sets.Set[string]) error {
	visit := func(list *envelope, i item) error {
		if !namespaces.Has(t.source.namespaceOf(i)) {
			return nil
		}
		if ordinal(i.Metadata.Version) > ordinal(t.position) {
			return errSightChanged()
		}
		return t.tell(list, i)
	}
	_, err := t.source.list(ctx, span{namespace: scope, version: t.position}, visit)
	if !isCompacted(err) {
		return err
	}
	// The position of a quiet resource can be older than the cluster's history.
	// The latest list does as well if nothing has changed since. It shows what was
	// written, and the watch will show what was deleted.
	list, err := t.source.list(ctx, span{namespace: scope}, visit)
	if err != nil {
		return err
	}
	for namespace := range namespaces {
		t.assumed[namespace] = ordinal(list.Metadata.Version)
	}
	return nil
}

func (t *turn) tell(list *envelope, i item) error {
	namespace := t.source.namespaceOf(i)
	switch was, is := t.shown.Has(namespace), t.target.Has(namespace); {
	case namespace == "" || was == is:
		return nil
	case was:
		// The client has seen this very version, so it learns nothing.
		return t.out.send(watch.Deleted, list, i)
	case t.gaze.sees(namespace):
		t.announced.Insert(namespace)
		return t.out.send(watch.Added, list, i)
	case t.announced.Has(namespace):
		return errSightChanged() // lost again, with part of it sent
	}
	t.target.Delete(namespace)
	return nil
}
