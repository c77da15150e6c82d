export { OAuth2Sender } from "./oauth2-sender.ts";
export { TokenCache } from "./token-cache.ts";
