// Prints each content that the official client sees: node nacos_client.js ADDRESS CACHE_FOLDER
const { NacosConfigClient } = require("nacos-config");

const [serverAddr, cacheDir] = process.argv.slice(2);
const client = new NacosConfigClient({ serverAddr, cacheDir, namespace: "prod" });
client.subscribe({ dataId: "app.toml", group: "DEFAULT_GROUP" }, (content) => console.log(JSON.stringify(content)));
setTimeout(() => process.exit(1), 60000);
