package wechat

import (
	"context"
	"crypto/rsa"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheKeyringFollowsWhatIsPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		published, outage := "A", error(nil)
		k := &keyring{download: func(context.Context) (map[string]certificate, error) {
			return map[string]certificate{published: {&rsa.PublicKey{}, time.Now().AddDate(1, 0, 0)}}, outage
		}}
		knows := func(serial string) bool {
			_, err := k.find(t.Context(), serial)
			synctest.Wait()
			return err == nil
		}
		require.True(t, knows("0a"))

		published = "B"
		require.False(t, knows("B"), "too soon for another download")
		time.Sleep(downloadGap)
		require.True(t, knows("B"))

		published, outage = "C", errors.New("down")
		time.Sleep(certificatesAgeMax + time.Second)
		require.True(t, knows("B"))
		require.True(t, knows("B"), "an outage loses no key")

		outage = nil
		time.Sleep(downloadGapOnError)
		require.True(t, knows("B"))
		require.False(t, knows("B"), "withdrawn by the download that the last call started")
	})
}
