package sleepmode

import "slices"

// Outage is a time in which Garret could not see activity.
type Outage struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Verdict is what a space should be at some moment.
type Verdict struct {
	State

	// Delete says that its announced deletion has come.
	Delete bool
	// Due is when the verdict may change although nothing else has, or 0.
	Due int64
}

// Heed takes in a last activity that somebody has written, which [State.Stamp] would overwrite.
func (s *Settings) Heed(state State, now int64) State {
	if s.lastActivity > state.Activity {
		state.Activity, state.Request, state.Roused = min(s.lastActivity, now), nil, state.Down()
	}
	return state
}

// Step decides. The outages are in order, and do not count as idle time.
func (s *Settings) Step(state State, now int64, outages []Outage) Verdict {
	v := Verdict{State: s.Heed(state, now)}
	v.SleepRule, v.DeleteRule = v.SleepRule.become(s.SleepAfter, now), v.DeleteRule.become(s.DeleteAfter, now)
	sleepFired := s.sleep.advance(&v.NextSleep, s.text(keySleepSchedule)+" "+s.text(keyTimezone), now)
	wakeupFired := s.wakeup.advance(&v.NextWakeup, s.text(keyWakeupSchedule)+" "+s.text(keyTimezone), now)
	idleAt := v.SleepRule.end(max(v.Activity, v.Woke), outages)

	switch {
	case v.Down():
		s.stepDown(&v, now, wakeupFired > sleepFired)
	case v.Phase == Waking && sleepFired > wakeupFired: // it must not be lost
		v.NextSleep = state.NextSleep
	case v.Phase == Waking:
	case s.forced():
		v.fallAsleep(byForce, now)
		s.stepDown(&v, now, false)
	case sleepFired > wakeupFired:
		v.fallAsleep(bySchedule, now)
	case idleAt != 0 && idleAt <= now:
		v.fallAsleep(byInactivity, now)
	default:
		v.dueAt(idleAt)
	}
	v.dueAt(v.NextSleep.At, v.NextWakeup.At)
	s.stepDeletion(&v, now, outages)
	return v
}

func (v *Verdict) dueAt(times ...int64) {
	if times = slices.DeleteFunc(append(times, v.Due), func(at int64) bool { return at == 0 }); len(times) > 0 {
		v.Due = slices.Min(times)
	}
}

func (v *Verdict) fallAsleep(why string, now int64) {
	v.Phase, v.Type, v.Since, v.Roused, v.Troubles = Parking, why, now, false, nil
}

func (s *Settings) stepDown(v *Verdict, now int64, wakeupFired bool) {
	released := !s.forced() && (v.Type == byForce || v.Type == byForcedDuration)
	switch {
	case s.asksNewDuration(v.State):
		v.Type, v.Forced, v.ForcedFor = byForcedDuration, now, *s.ForceDuration
	case s.ForceDuration == nil && s.Force:
		v.Type, v.Forced, v.ForcedFor = byForce, 0, 0
	}
	if released || (v.Roused || wakeupFired) && !s.Locks(v.State, now) {
		v.Phase = Waking
	} else if s.Strict && !v.Strict { // what was excluded no longer is
		v.Phase = Parking
	}
	v.Roused = false
}

func (s *Settings) asksNewDuration(state State) bool {
	return s.ForceDuration != nil && (state.Type != byForcedDuration || state.ForcedFor != *s.ForceDuration)
}

// Locks reports whether a forced duration keeps a space asleep, whatever happens.
func (s *Settings) Locks(state State, now int64) bool {
	return s.ForceDuration != nil && (*s.ForceDuration == 0 || s.asksNewDuration(state) || now < state.Forced+*s.ForceDuration)
}

// keptBy says why a space is never deleted, or is "".
func (s *Settings) keptBy() string {
	switch {
	case len(s.Faults) > 0:
		return "a setting is invalid"
	case s.undeletable:
		return "it has the annotation " + keyNonDeletable
	}
	return ""
}

// stepDeletion gives notice of a quarter of the idle time, up to a day, however late that notice comes.
func (s *Settings) stepDeletion(v *Verdict, now int64, outages []Outage) {
	if s.keptBy() != "" {
		v.DeleteRule = rule{}
	}
	end, notice := v.DeleteRule.end(v.Activity, outages), max(min(s.DeleteAfter/4, day), 1)
	switch {
	case end == 0:
		v.Deletion, v.Notice = 0, rule{}
	case now < end-notice:
		v.Deletion, v.Notice = 0, rule{}
		v.dueAt(end - notice)
	default:
		v.Notice = v.Notice.become(notice, now)
		v.Deletion = max(v.Notice.end(0, outages), end)
		v.Delete = now >= v.Deletion
	}
	v.dueAt(v.Deletion)
}

// become begins anew when the time changes, lest a shorter one find the space idle already.
func (r rule) become(seconds, now int64) rule {
	switch seconds {
	case 0:
		return rule{}
	case r.Seconds:
		return r
	}
	return rule{seconds, now}
}

// end returns when a space that was last active at some time has been idle for long enough, or 0.
func (r rule) end(active int64, outages []Outage) int64 {
	if r.Seconds == 0 {
		return 0
	}
	start := max(active, r.Since)
	end := start + r.Seconds
	for _, outage := range outages {
		if outage.From < end {
			end += overlap(outage.From, outage.To, start, outage.To)
		}
	}
	return end
}

// advance moves a firing past now. It returns when the schedule last fired, if that is news, and otherwise 0.
func (s schedule) advance(next *firing, of string, now int64) (fired int64) {
	switch {
	case s.times == nil || s.zone == nil:
		*next = firing{}
		return 0
	case next.Of != of:
	case next.At == 0 || next.At > now:
		return 0
	default:
		fired = s.last(next.At, now)
	}
	*next = firing{of, s.next(now)}
	return fired
}

// Woken returns the state of a space whose workloads have been restored.
func (s State) Woken(now int64) State {
	if s.Since != 0 {
		s.history = s.with(s.Since, now)
	}
	s.Phase, s.Since, s.Type, s.Forced, s.ForcedFor, s.Woke = Awake, 0, "", 0, 0, now
	s.Spared, s.Requested, s.Running, s.Troubles = nil, Requests{}, nil, nil
	s.Strict, s.Porous = false, false
	return s
}

// Visited returns the state after activity. sleep is the start of the sleep in
// which that took place, or 0. Activity from before a sleep ends only one that
// was for want of it.
func (s State) Visited(at int64, by Request, sleep int64) State {
	if at >= s.Activity {
		s.Activity, s.Request = at, &by
	}
	s.Roused = s.Roused || s.Down() && (sleep == s.Since || s.Type == byInactivity && at+s.SleepRule.Seconds > s.Since)
	return s
}
