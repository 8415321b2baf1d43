// Holds wechatpay-axios-plugin against orderd's client and the stand-in at baseURL.
import { json } from 'node:stream/consumers';
import plugin from 'wechatpay-axios-plugin';

const { Aes, Formatter, Rsa, Wechatpay } = plugin;

/**
 * @type {{baseURL: string, mchid: string, serial: string, apiKey: string, publicKeyID: string, attemptNo: string,
 *   merchant: {privateKey: string, publicKey: string}, wechat: {privateKey: string, publicKey: string},
 *   request: {uri: string, body: string, authorization: string}, payParams: Record<string, string>, callback: string}}
 */
const input = await json(process.stdin);

const auth = Object.fromEntries([...input.request.authorization.matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1)));
const requestText = Formatter.request('POST', input.request.uri, auth.timestamp, auth.nonce_str, input.request.body);
const { appId, timeStamp, nonceStr, package: pack, paySign } = input.payParams;

// The plugin signs this request, and throws unless it can verify the answer.
const client = new Wechatpay({
  baseURL: input.baseURL, proxy: false, mchid: input.mchid, serial: input.serial,
  privateKey: input.merchant.privateKey, certs: { [input.publicKeyID]: input.wechat.publicKey },
});
const { data } = await client.client.v3.get(`/v3/pay/transactions/out-trade-no/${input.attemptNo}`, { params: { mchid: input.mchid } });

const envelope = JSON.parse(input.callback);
const { resource } = envelope;
const plain = Aes.AesGcm.decrypt(resource.ciphertext, input.apiKey, resource.nonce, resource.associated_data);
resource.nonce = Formatter.nonce(12);
resource.ciphertext = Aes.AesGcm.encrypt(plain, input.apiKey, resource.nonce, resource.associated_data);
const [body, timestamp, nonce] = [JSON.stringify(envelope), String(Formatter.timestamp()), Formatter.nonce()];

console.log(JSON.stringify({
  requestVerified: Rsa.verify(requestText, auth.signature, input.merchant.publicKey),
  payParamsVerified: Rsa.verify(Formatter.joinedByLineFeed(appId, timeStamp, nonceStr, pack), paySign, input.merchant.publicKey),
  transactionID: data.transaction_id,
  body,
  header: {
    'Wechatpay-Timestamp': [timestamp], 'Wechatpay-Nonce': [nonce], 'Wechatpay-Serial': [input.publicKeyID],
    'Wechatpay-Signature': [Rsa.sign(Formatter.response(timestamp, nonce, body), input.wechat.privateKey)],
  },
}));
