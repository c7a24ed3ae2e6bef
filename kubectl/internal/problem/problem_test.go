package problem

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestPartsSurviveWrapping(t *testing.T) {
	inner := &Problem{Summary: "refused", Details: []string{"Seen: x."}, Advice: "Fix it.", Cause: io.EOF}
	for want, err := range map[string]error{
		"EOF":                                  io.EOF,
		"Pod a: refused\nSeen: x.\nFix it.":    About("Pod a", inner),
		"late: refused\nSeen: x.\nFix it.":     fmt.Errorf("late: %w", inner),
		"refused\nSeen: x.\nMore.\nDo without": Advise(Detail(inner, "More."), "Do without"),
	} {
		if got := Text(err); got != want || !errors.Is(err, io.EOF) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyJoinedErrorsSplit(t *testing.T) {
	both := fmt.Errorf("%w (%w)", io.EOF, io.ErrClosedPipe)
	if parts := Split(errors.Join(both, errors.Join(nil, io.EOF))); len(parts) != 2 || parts[0].Error() != both.Error() {
		t.Error(parts)
	}
}
