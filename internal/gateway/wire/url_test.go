package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"orderd/internal/gateway/wire"
)

func TestAnAddressIsSpelledInASCIIOnce(t *testing.T) {
	for address, spelled := range map[string]string{
		"https://shop.example/谢谢?to=张 三#é":                       "https://shop.example/%E8%B0%A2%E8%B0%A2?to=%E5%BC%A0%20%E4%B8%89#%C3%A9",
		"https://Bücher.example:8443/a%2Fb/Bücher":               "https://xn--bcher-kva.example:8443/a%2Fb/B%C3%BCcher",
		"https://My_Shop.example/?s={CHECKOUT_SESSION_ID}&a=b+c": "https://My_Shop.example/?s={CHECKOUT_SESSION_ID}&a=b+c",
	} {
		assert.Equal(t, spelled, wire.ASCII(address))
		assert.Equal(t, spelled, wire.ASCII(spelled))
	}
}
