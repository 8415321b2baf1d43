// Holds Alipay's own SDK against orderd's client and the stand-in at baseURL.
import { json } from 'node:stream/consumers';
import { AlipaySdk } from 'alipay-sdk';

// The SDK stamps requests in local time, which the stand-in reads as China's.
process.env.TZ = 'Asia/Shanghai';

/**
 * @type {{baseURL: string, appId: string, attemptNo: string, payURL: string, notice: string,
 *   merchant: {privateKey: string, publicKey: string}, alipay: {privateKey: string, publicKey: string},
 *   appCertificate: string, rootCertificates: string}}
 */
const input = await json(process.stdin);

/**
 * @param {string} privateKey
 * @param {string} alipayPublicKey
 * @param {Record<string, string>} [more]
 */
const sdk = (privateKey, alipayPublicKey, more) => new AlipaySdk({
  appId: input.appId, privateKey, alipayPublicKey, keyType: 'PKCS8',
  gateway: `${input.baseURL}/gateway.do`, endpoint: input.baseURL, ...more,
});
/** @param {string} query */
const fieldsOf = (query) => Object.fromEntries(new URLSearchParams(query));

const asMerchant = sdk(input.merchant.privateKey, input.alipay.publicKey);
const asAlipay = sdk(input.alipay.privateKey, input.merchant.publicKey);
const certified = sdk(input.merchant.privateKey, input.alipay.publicKey, {
  appCertContent: input.appCertificate, alipayPublicCertContent: input.appCertificate, alipayRootCertContent: input.rootCertificates,
});

// The SDK signs only requests, so the notice is signed as one, with Alipay's key.
const { sign: _sign, sign_type: _type, ...notice } = fieldsOf(input.notice);

const trade = await asMerchant.exec('alipay.trade.query', { bizContent: { outTradeNo: input.attemptNo } }, { validateSign: true });
console.log(JSON.stringify({
  payURLVerified: asAlipay.checkNotifySignV2(fieldsOf(new URL(input.payURL).search)),
  noticeVerified: asMerchant.checkNotifySignV2(fieldsOf(input.notice)),
  tradeNo: trade.tradeNo,
  appSN: certified.config.appCertSn,
  rootSN: certified.config.alipayRootCertSn,
  signed: asAlipay.sdkExecute('alipay.trade.query', notice),
}));
