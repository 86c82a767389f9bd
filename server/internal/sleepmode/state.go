package sleepmode

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
)

// What Garret keeps on a namespace. Its admission policy reads the last two.
const (
	annotationState = "garret.io/sleep"
	// LabelAsleep is "strict" if no pod may exclude itself, and otherwise "true".
	LabelAsleep      = "garret.io/asleep"
	annotationSpared = "garret.io/sleep-spares"
)

// IsBookkeeping matches what Garret keeps on a namespace.
func IsBookkeeping(key string) bool {
	return key == annotationState || key == LabelAsleep || key == annotationSpared
}

// Phase is how far a space has got.
type Phase string

// A space goes through these in turn, and may begin to wake before it is asleep.
const (
	Awake   Phase = ""
	Parking Phase = "parking"
	Asleep  Phase = "asleep"
	Waking  Phase = "waking"
)

// Why a space sleeps.
const (
	byInactivity     = "inactivitySleep"
	byForce          = "forcedSleep"
	byForcedDuration = "forcedDurationSleep"
	bySchedule       = "scheduledSleep"
)

// State is what Garret remembers of a space's sleep. Tenants cannot write it,
// and Loft's status annotations follow from it. Its JSON is stored, so it can
// only grow. Times are Unix seconds.
type State struct {
	// UID is that of the namespace for which the state was written.
	UID types.UID `json:"uid,omitempty"`

	Phase Phase  `json:"phase,omitempty"`
	Since int64  `json:"since,omitempty"`
	Type  string `json:"type,omitempty"`
	// Forced is when a forced duration began, and ForcedFor its length. Roused says that there has been activity during the sleep.
	Forced    int64 `json:"forced,omitempty"`
	ForcedFor int64 `json:"forcedFor,omitempty"`
	Roused    bool  `json:"roused,omitempty"`

	Activity int64    `json:"activity,omitempty"`
	Request  *Request `json:"request,omitempty"`
	Woke     int64    `json:"woke,omitempty"`

	SleepRule  rule `json:"sleepRule,omitzero"`
	DeleteRule rule `json:"deleteRule,omitzero"`
	// Deletion is the time that has been announced, and Notice the least that passes from the announcement until then.
	Deletion   int64  `json:"deletion,omitempty"`
	Notice     rule   `json:"notice,omitzero"`
	NextSleep  firing `json:"nextSleep,omitzero"`
	NextWakeup firing `json:"nextWakeup,omitzero"`

	// Spared has the excluded workloads, as KIND/NAME. Strict says that excluding was forbidden when they were chosen.
	Spared []string `json:"spared,omitempty"`
	Strict bool     `json:"strict,omitempty"`
	// Requested is what the pods asked for before the sleep.
	Requested Requests `json:"requested,omitzero"`
	Running   []string `json:"running,omitempty"`
	// Troubles are those of parking or, in a space that is awake, of restoring.
	Troubles []string `json:"troubles,omitempty"`
	// Porous says that the cluster does not refuse the space's pods.
	Porous bool `json:"porous,omitempty"`

	history
}

// rule is an idle time, and since when it has been the rule.
type rule struct {
	Seconds int64 `json:"seconds"`
	Since   int64 `json:"since"`
}

// firing is when a schedule next fires, with the expression and the zone that this follows from.
type firing struct {
	Of string `json:"of"`
	At int64  `json:"at"`
}

// Requests is CPU in thousandths of a core, and memory in bytes.
type Requests struct {
	CPU    int64 `json:"cpu,omitempty"`
	Memory int64 `json:"memory,omitempty"`
}

// Request is who was active, and how.
type Request struct {
	Subject        string `json:"subject,omitempty"`
	Verb           string `json:"verb,omitempty"`
	APIGroup       string `json:"apiGroup,omitempty"`
	Resource       string `json:"resource,omitempty"`
	Subresource    string `json:"subresource,omitempty"`
	Name           string `json:"name,omitempty"`
	VirtualCluster string `json:"virtualCluster,omitempty"`
}

// StateOf takes a space to be waking if its state cannot be read, or if somebody has removed its label by hand.
func StateOf(namespace *corev1.Namespace) State {
	state, readable := storedIn(namespace)
	if !readable || state.Down() && namespace.Labels[LabelAsleep] == "" {
		state.Phase = Waking
	}
	if state.UID != namespace.UID { // it has been restored from a backup, perhaps after its deletion
		state.SleepRule, state.DeleteRule, state.Notice, state.Deletion = rule{}, rule{}, rule{}, 0
	}
	return state
}

func storedIn(namespace *corev1.Namespace) (state State, readable bool) {
	if text := namespace.Annotations[annotationState]; text != "" && json.Unmarshal([]byte(text), &state) != nil {
		return State{}, false
	}
	return state, true
}

// Unrestored reports whether a space has woken without one of its workloads.
func (s State) Unrestored() bool { return s.Phase == Awake && len(s.Troubles) > 0 }

// Down reports whether the space gets no pods.
func (s State) Down() bool { return s.Phase == Parking || s.Phase == Asleep }

// sleepingSince is 0 until the workloads are parked, and again once they have been restored.
func (s State) sleepingSince() (int64, string) {
	if s.Phase == Asleep || s.Phase == Waking {
		return s.Since, s.Type
	}
	return 0, ""
}

// Stamp returns a namespace with the state, and with Loft's annotations for it.
func (s State) Stamp(namespace *corev1.Namespace) *corev1.Namespace {
	stamped := namespace.DeepCopy()
	stamped.Labels, stamped.Annotations = labels.Merge(nil, stamped.Labels), labels.Merge(nil, stamped.Annotations)
	if s.UID = ""; encode(s) != "" {
		s.UID = namespace.UID
	}
	for key, value := range s.annotations() {
		set(stamped.Annotations, key, value)
	}
	if stored, _ := storedIn(namespace); s.Phase == Waking && stored.Phase != Waking {
		maps.DeleteFunc(stamped.Annotations, func(key, _ string) bool { return key == keyForce || key == keyForceDuration })
	}
	set(stamped.Labels, LabelAsleep, truth(s.Down()))
	if s.Down() && Parse(namespace.Annotations).Strict {
		stamped.Labels[LabelAsleep] = "strict"
	}
	return stamped
}

func (s State) annotations() map[string]string {
	since, why := s.sleepingSince()
	return map[string]string{
		annotationState: encode(s), annotationSpared: strings.Join(s.Spared, ","),
		keyLastActivity: number(s.Activity), Prefix + "last-activity-info": encode(s.Request),
		Prefix + "sleeping-since": number(since), Prefix + "sleep-type": why,
		Prefix + "scheduled-sleep": number(s.NextSleep.At), Prefix + "scheduled-wakeup": number(s.NextWakeup.At),
		Prefix + "current-epoch-start": number(s.Epoch.Start), Prefix + "current-epoch-slept": number(s.Epoch.Slept * 1000),
		Prefix + "last-epoch-start": number(s.LastEpoch.Start), Prefix + "last-epoch-slept": number(s.LastEpoch.Slept * 1000),
	}
}

func encode(value any) string {
	if reflect.ValueOf(value).IsZero() {
		return ""
	}
	encoded, _ := json.Marshal(value) //nolint:errchkjson // strings and numbers
	return string(encoded)
}

// Config returns what the API shows of a namespace's sleep, apart from the percentages.
func Config(namespace *corev1.Namespace) *clusterv1.SleepModeConfig {
	settings, state := Parse(namespace.Annotations), StateOf(namespace)
	status := &clusterv1.SleepModeConfigStatus{
		LastActivity: max(state.Activity, settings.lastActivity), ScheduledSleep: state.NextSleep.At, ScheduledWakeup: state.NextWakeup.At,
		CurrentEpoch: state.Epoch.info(), LastEpoch: state.LastEpoch.info(), ScheduledDeletion: state.Deletion, RunningPods: state.Running,
	}
	status.SleepingSince, status.SleepType = state.sleepingSince()
	if by := state.Request; by != nil {
		status.LastActivityInfo = &clusterv1.LastActivityInfo{
			Subject: by.Subject, Verb: by.Verb, ApiGroup: by.APIGroup, Resource: by.Resource, Subresource: by.Subresource, Name: by.Name,
			VirtualCluster: by.VirtualCluster,
		}
	}
	for _, fault := range settings.Faults {
		status.Problems = append(status.Problems, fault.Error())
	}
	if reason := settings.keptBy(); reason != "" && settings.DeleteAfter > 0 {
		status.Problems = append(status.Problems, "the space is not deleted when idle, since "+reason)
	}
	if state.Porous {
		status.Problems = append(status.Problems, "the cluster does not refuse new pods, so whatever is scaled up or created during the sleep will run")
	}
	status.Problems = append(status.Problems, state.Troubles...)
	for _, start := range slices.Sorted(maps.Keys(state.Days)) {
		status.SleptDays = append(status.SleptDays, epoch{start, state.Days[start]}.info())
	}
	return &clusterv1.SleepModeConfig{Spec: settings.spec(), Status: status}
}
