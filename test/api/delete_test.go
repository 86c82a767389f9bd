package api_test

import (
	"net/http"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func held(o object) object { return o.With("metadata.finalizers", []string{"example.com/hold"}) }

func release(t *testing.T, c *garrettest.Client, o object) {
	t.Helper()
	c.Patch(t, urlOf(o), strategicPatch, `{"metadata":{"$deleteFromPrimitiveList/finalizers":["example.com/hold"]}}`).Want(t, http.StatusOK)
}

func ownedBy(dependent object, blocks bool, owners ...object) object {
	var references []object
	for _, owner := range owners {
		references = append(references, object{
			"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner.Name(),
			"uid": owner.At("metadata.uid"), "blockOwnerDeletion": blocks,
		})
	}
	return dependent.With("metadata.ownerReferences", references)
}

func deleteWith(t *testing.T, c *garrettest.Client, policy string, o object) {
	t.Helper()
	c.Do(t, http.MethodDelete, urlOf(o), object{"propagationPolicy": policy}).Object(t)
}

func awaitGone(t *testing.T, c *garrettest.Client, objects ...object) {
	t.Helper()
	for _, o := range objects {
		garrettest.Eventually(t, urlOf(o)+" is gone", func() bool { return c.Get(t, urlOf(o)).Code == http.StatusNotFound })
	}
}

func awaitField(t *testing.T, c *garrettest.Client, o object, path, text string) {
	t.Helper()
	garrettest.Eventually(t, path+" of "+urlOf(o)+" is "+text, func() bool { return c.Get(t, urlOf(o)).Object(t).Text(path) == text })
}

// afterCollection reads an object once the collector has dealt with a later deletion.
func afterCollection(t *testing.T, c *garrettest.Client, o object) object {
	t.Helper()
	owner := create(t, c, team("barrier"))
	dependent := create(t, c, ownedBy(team("barrier-dependent"), true, owner))
	deleteWith(t, c, "Foreground", owner)
	awaitGone(t, c, dependent, owner)
	return c.Get(t, urlOf(o)).Object(t)
}

func TestFinalizers(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	stored := create(t, admin, held(member("held", "held")))
	watch := admin.Watch(t, "teams?labelSelector=set=held&resourceVersion="+stored.Version())

	admin.Delete(t, "teams?labelSelector=set=held").Want(t, http.StatusOK)
	deleting := watch.Want(t, "MODIFIED", "held")
	wantFields(t, deleting, "metadata.deletionGracePeriodSeconds", "0")
	wantFields(t, admin.Delete(t, urlOf(stored)).Object(t), "kind", "Team", "metadata.resourceVersion", deleting.Version())

	admin.Post(t, "teams", team("held")).Want(t, http.StatusConflict, "AlreadyExists")
	admin.Patch(t, urlOf(stored), strategicPatch, `{"metadata":{"finalizers":["example.com/late"]}}`).Want(t, http.StatusUnprocessableEntity, "metadata.finalizers")
	admin.Patch(t, urlOf(stored), mergePatch, `{"metadata":{"deletionTimestamp":null}}`).Want(t, http.StatusOK, "deletionTimestamp")
	admin.Patch(t, urlOf(stored)+"?dryRun=All", mergePatch, `{"metadata":{"finalizers":null}}`).Want(t, http.StatusOK)

	release(t, admin, stored)
	admin.Get(t, urlOf(stored)).Want(t, http.StatusNotFound)
	watch.Want(t, "DELETED", "held")
}

func TestPropagation(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	secret := func(namespace, name string) object {
		return garrettest.Manifest("SharedSecret", name).With("metadata.namespace", namespace)
	}

	for name, policy := range map[string]string{"background": "Background", "foreground": "Foreground"} {
		t.Run(name+" follows a chain across kinds", func(t *testing.T) {
			first := create(t, admin, team(name))
			second := create(t, admin, ownedBy(garrettest.Manifest("App", name), true, first))
			third := create(t, admin, ownedBy(secret("vault", name), true, second))
			fourth := create(t, admin, ownedBy(secret("vault", name+"-leaf"), true, third))
			deleteWith(t, admin, policy, first)
			awaitGone(t, admin, first, second, third, fourth)
		})

		t.Run(name+" ends a cycle", func(t *testing.T) {
			first := create(t, admin, team(name+"-cycle-1"))
			second := create(t, admin, ownedBy(team(name+"-cycle-2"), true, first))
			third := create(t, admin, ownedBy(team(name+"-cycle-3"), true, second))
			admin.Put(t, urlOf(first), ownedBy(first, true, third)).Want(t, http.StatusOK)
			deleteWith(t, admin, policy, first)
			awaitGone(t, admin, first, second, third)
		})

		t.Run(name+" waits for the last of two owners", func(t *testing.T) {
			first, last := create(t, admin, team(name+"-first")), create(t, admin, team(name+"-last"))
			dependent := create(t, admin, ownedBy(team(name+"-shared"), true, first, last))
			deleteWith(t, admin, policy, first)
			awaitGone(t, admin, first)
			awaitField(t, admin, dependent, "metadata.ownerReferences.0.name", last.Name())
			deleteWith(t, admin, policy, last)
			awaitGone(t, admin, last, dependent)
		})
	}

	t.Run("foreground waits for blocking dependents only", func(t *testing.T) {
		owner := create(t, admin, team("patient"))
		child := create(t, admin, ownedBy(team("patient-child"), true, owner))
		blocking := create(t, admin, ownedBy(held(team("blocking")), true, child))
		bystander := create(t, admin, ownedBy(held(team("bystander")), false, owner))
		deleteWith(t, admin, "Foreground", owner)
		awaitField(t, admin, blocking, "metadata.deletionGracePeriodSeconds", "0")
		wantFields(t, afterCollection(t, admin, owner), "metadata.finalizers", "[foregroundDeletion]")
		release(t, admin, blocking)
		awaitGone(t, admin, blocking, child, owner)
		awaitField(t, admin, bystander, "metadata.deletionGracePeriodSeconds", "0")
	})

	for name, query := range map[string]string{"orphan": "?propagationPolicy=Orphan", "legacy-orphan": "?orphanDependents=true"} {
		t.Run(name+" keeps dependents", func(t *testing.T) {
			owner := create(t, admin, team(name))
			dependent := create(t, admin, ownedBy(secret("vault", name), true, owner))
			admin.Delete(t, urlOf(owner)+query).Object(t)
			awaitGone(t, admin, owner)
			wantFields(t, afterCollection(t, admin, dependent), "metadata.ownerReferences", "")
		})
	}

	t.Run("a namesake is not the owner", func(t *testing.T) {
		namesake := create(t, admin, team("namesake")).With("metadata.uid", "an-earlier-one")
		awaitGone(t, admin, create(t, admin, ownedBy(team("stray"), false, namesake)))
	})

	t.Run("an owner of an unserved kind is taken to exist", func(t *testing.T) {
		kept := create(t, admin, team("kept").With("metadata.ownerReferences", []object{foreignOwner("widget")}))
		wantFields(t, afterCollection(t, admin, kept), "metadata.resourceVersion", kept.Version())
	})

	t.Run("a dry run or an unknown policy deletes nothing", func(t *testing.T) {
		owner := create(t, admin, team("spared"))
		dependent := create(t, admin, ownedBy(team("spared-child"), true, owner))
		admin.Delete(t, urlOf(owner)+"?propagationPolicy=Foreground&dryRun=All").Object(t)
		admin.Delete(t, urlOf(owner)+"?propagationPolicy=Sideways").Want(t, http.StatusUnprocessableEntity, "propagationPolicy")
		wantFields(t, afterCollection(t, admin, dependent), "metadata.resourceVersion", dependent.Version())
	})
}

func TestForegroundDeletionOutlastsARestart(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin := srv.Admin()
	owner := create(t, admin, team("owner"))
	dependent := create(t, admin, ownedBy(held(team("dependent")), true, owner))
	deleteWith(t, admin, "Foreground", owner)
	srv.Restart(t)
	release(t, admin, dependent)
	awaitGone(t, admin, dependent, owner)
}
