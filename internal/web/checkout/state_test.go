package checkout

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryPageHasItsWordsInEveryLanguage(t *testing.T) {
	for tag, words := range languages {
		for field, value := range reflect.ValueOf(*words).Fields() {
			assert.False(t, value.IsZero(), "%s lacks %s", tag, field.Name)
		}
		for at := stagePayable; at <= stageUndone; at++ {
			for money := nothing; money <= takenBack; money++ {
				s := stateOf(at, money)
				assert.NotEqual(t, broken, s, "no row for stage %d and standing %d", at, money)
				if s != choosing {
					assert.NotEmpty(t, words.Says(s).Heading, "%s lacks %s", tag, s)
				}
			}
		}
	}
}
