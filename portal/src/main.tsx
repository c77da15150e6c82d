import { render } from "preact";
import { installRepeatGuard } from "./lib/repeat-guard.ts";
import { route, syncRouteWithUrl } from "./lib/route.ts";
import { applyTheme } from "./lib/theme.ts";
import { App } from "./shell/app.tsx";
import { closeDialog } from "./ui/dialog.tsx";
import "./styles/index.css";

syncRouteWithUrl();
applyTheme();
installRepeatGuard();
route.subscribe(closeDialog);
render(<App />, document.body.appendChild(document.createElement("div")));
