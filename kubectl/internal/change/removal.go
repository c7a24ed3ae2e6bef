package change

// The reasons for which an object that is no longer desired is not deleted.
const (
	KeepAsked    Reason = "it is to be kept"
	NotPruning   Reason = "prune is off"
	Borrowed     Reason = "it was there before the apply that failed"
	Recreated    Reason = "it is not the object that this resource applied: somebody deleted that and created another"
	HeldByOther  Reason = "another resource holds it"
	WrittenInRun Reason = "another resource applied it in this run"
	Claimed      Reason = "another resource takes it over"
	Needed       Reason = "it holds objects that this resource keeps"
	Occupied     Reason = "it holds other objects"
	HoldsHeld    Reason = "it holds objects that another resource holds"
)

// safeguards is the ownership policy: all the reasons not to delete, in the order
// in which they are asked. One that may pass keeps the object on record, for as
// long as there is a resource to have it there.
var safeguards = []struct {
	reason  Reason
	mayPass bool
	holds   func(Case) bool
}{
	{NotPruning, false, func(c Case) bool { return c.Holder.Forgets }},
	{KeepAsked, false, func(c Case) bool { return c.Record.Keep || c.Observed.KeepAsked && c.Holder.Marks }},
	{Borrowed, false, func(c Case) bool { return c.Record.Borrowed }},
	{Recreated, false, func(c Case) bool { return c.Observed.Recreated }},
	{Needed, true, func(c Case) bool {
		return (c.Observed.Needed || len(c.Observed.Contents.Own) > 0) && !c.Observed.Marked
	}},
	{WrittenInRun, false, func(c Case) bool { return c.Observed.WrittenInRun == c.Record.Ref.String() }},
	{HeldByOther, false, func(c Case) bool { return c.Observed.Marked }},
	{HeldByOther, true, func(c Case) bool { return c.Observed.Shared }}, // the other may be dropping it too
	{Claimed, true, func(c Case) bool { return c.Observed.Claimed }},
	{WrittenInRun, true, func(c Case) bool { return c.Observed.WrittenInRun != "" }},
	{HoldsHeld, true, func(c Case) bool { return c.Holder.Destroying && len(c.Observed.Contents.Held) > 0 }},
	{Occupied, true, func(c Case) bool {
		return !c.Holder.Destroying && !c.Holder.PrunesContents && !c.Observed.Contents.Empty()
	}},
}

func (c Case) removal() (Op, Reason) {
	for _, safeguard := range safeguards {
		switch {
		case !safeguard.holds(c):
		case safeguard.mayPass && !c.Holder.Destroying:
			return Keep, safeguard.reason
		default:
			return Forget, safeguard.reason
		}
	}
	return Prune, ""
}

// Why completes "it is not deleted, because ...".
func (c Change) Why() string {
	switch c.Reason {
	case WrittenInRun:
		return "another resource applied " + c.Observed.WrittenInRun + " in this run"
	case Occupied:
		return "it holds " + c.Observed.Contents.String()
	case HoldsHeld:
		return "it holds " + tally(c.Observed.Contents.Held) + " that another resource holds"
	}
	return string(c.Reason)
}
