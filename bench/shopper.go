package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var (
	givenNames = strings.Fields(`Ada Amir Ana Ben Carla Chen Daniel Elena Emma Farah George Hana Ivan James Julia Kenji
		Laura Leo Maria Mei Noah Olga Omar Priya Rosa Sam Sofia Tom Uma Victor Wei Yusuf`)
	// Three parts make 4,096 surnames.
	surnameStarts  = strings.Fields("Al Bar Cal Dun El Fair Gar Hal Kings Lang Mar Nor Pem Ros Stan Whit")
	surnameMiddles = strings.Fields("a ber den e field gar ing ker len mer ne o ri sel ter ving")
	surnameEnds    = strings.Fields("by croft dale ez ford ham ini ley man ov ridge ski son ton well wood")
	hanSurnames    = strings.Fields("王 李 张 刘 陈 杨 黄 赵 吴 周 徐 孙 马 朱 胡 郭")
	hanGivenNames  = strings.Fields("伟 芳 娜 敏 静 丽 强 磊 军 洋 勇 艳 杰 娟 涛 明 超 秀 霞 平 刚 桂 英 华")
	streets        = strings.Fields("Tea Mill Church Station Garden River Market Bridge")
	mailHosts      = strings.Fields("example.com example.org example.net mail.example post.example")
)

// shopper is who an order is for. What the search index costs depends on how much these differ.
type shopper struct {
	name, phone, address, email string
}

// shopperOf always gives a customer the same details, so that a repeated request has the same body.
func shopperOf(customer int64) shopper {
	random := rand.New(rand.NewPCG(uint64(customer), 0))
	pick := func(words []string) string { return words[random.IntN(len(words))] }
	given := pick(givenNames)
	surname := pick(surnameStarts) + pick(surnameMiddles) + pick(surnameEnds)
	s := shopper{
		name:    given + " " + surname,
		phone:   fmt.Sprintf("1%d %04d %04d", 30+random.IntN(60), random.IntN(10_000), random.IntN(10_000)),
		address: fmt.Sprintf("%d %s Street", 1+random.IntN(200), pick(streets)),
		email:   strings.ToLower(fmt.Sprintf("%s.%s%d@%s", given, surname, random.IntN(100), pick(mailHosts))),
	}
	if random.IntN(4) == 0 {
		s.name = pick(hanSurnames) + pick(hanGivenNames) + pick(hanGivenNames)
	}
	return s
}

func (r *rig) orderBody(customer int64, fields string) string {
	s := shopperOf(customer)
	return fmt.Sprintf(`{"customer_id":"c-%d","currency":"CNY",%s,"email":"%s","shipping":{"name":"%s","phone":"%s","address":"%s"}}`,
		customer, fields, s.email, s.name, s.phone, s.address)
}
