//go:build unix

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderd/test/rig"
)

// Each mix of old and new instances serves at least this long, and this many requests.
const stageMin, stageAnswersMin = 2 * time.Second, 1000

// releasedBinary returns the build that a seed upgrades from, or "" if it starts on today's.
func releasedBinary(t *testing.T, seed uint64) string {
	if seed%2 == 0 {
		return ""
	}
	binary, err := rig.ReleasedBinary()
	if errors.Is(err, rig.ErrNoRelease) {
		fmt.Printf("the upgrade is left out of seed %d: %v\n", seed, err)
		return ""
	}
	require.NoError(t, err)
	return binary
}

// upgrade replaces the instances one at a time, as docs/operating.md says, while the other faults go on.
// The first new instance migrates the schema under the two old ones.
func (s *storm) upgrade(seed uint64, binary string, releasedSchema int, stageAnswers int64) error {
	dice := rand.New(rand.NewPCG(seed, 1<<33))
	for replaced, n := range dice.Perm(len(s.Instances)) {
		s.awaitAnswers(stageAnswers, stageMin, rig.Patience)
		if s.t.Failed() {
			return nil
		}
		if replaced == 0 {
			if err := s.checkSchema(releasedSchema); err != nil {
				return err
			}
		}
		if err := s.replace(s.Instances[n], binary); err != nil {
			return err
		}
	}
	s.count("upgrade from " + rig.Release)
	return s.switchToCompact()
}

// switchToCompact restarts no instance. Each takes up the format after its next kill, so for a while both are written.
func (s *storm) switchToCompact() error {
	s.targets[mysqlTarget].Lock()
	defer s.targets[mysqlTarget].Unlock()
	if output, err := s.Command("migrate", "--compact"); err != nil {
		return fmt.Errorf("orderd migrate --compact: %w: %s", err, output)
	}
	return nil
}

// checkSchema guards the test itself: a command of today's build would migrate before any instance did.
func (s *storm) checkSchema(released int) error {
	s.targets[mysqlTarget].Lock()
	defer s.targets[mysqlTarget].Unlock()
	version, err := s.mysql.schemaVersion()
	if err != nil {
		return err
	}
	if version != released {
		return fmt.Errorf("the schema went from version %d to %d before the upgrade", released, version)
	}
	return nil
}

func (s *storm) replace(i *rig.Instance, binary string) error {
	s.targets[i.Addr].Lock()
	defer s.targets[i.Addr].Unlock()
	if !i.Running() {
		return fmt.Errorf("FINDING: the process on %s died by itself", i.Addr)
	}
	s.note("begins: upgrade an instance (%s)", i.Addr)
	defer s.note("is over: upgrade an instance (%s)", i.Addr)
	return i.Replace(binary)
}
