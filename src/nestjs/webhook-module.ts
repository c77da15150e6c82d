import type { DynamicModule, Provider } from "@nestjs/common";
import { HooklaneError } from "../api/errors.ts";
import type { Hooklane } from "../api/hooklane.ts";
import { WEBHOOK_MODULE_OPTIONS } from "./constants.ts";
import { WebhookDeliveryAdminService } from "./delivery-admin-service.ts";
import { WebhookEndpointAdminService } from "./endpoint-admin-service.ts";
import { createStopModules, EngineLifecycle } from "./lifecycle.ts";
import type { WebhookModuleAsyncOptions, WebhookModuleOptions, WebhookOptionsFactory } from "./option-types.ts";
import { WebhookRetentionAdminService } from "./retention-admin-service.ts";
import { WebhookService } from "./webhook-service.ts";
import { WebhookSigner } from "./webhook-signer.ts";

/** Injects the engine itself: `@Inject(HOOKLANE) hooks: Hooklane`. */
export const HOOKLANE: unique symbol = Symbol.for("hooklane.engine");

const SERVICES = [
  WebhookService,
  WebhookEndpointAdminService,
  WebhookDeliveryAdminService,
  WebhookRetentionAdminService,
] as const;

function createLifecycleProviders({
  useFactory,
  inject,
  useClass,
  useExisting,
}: WebhookModuleAsyncOptions): Provider[] {
  if ([useFactory, useClass, useExisting].filter(Boolean).length !== 1) {
    throw new HooklaneError("INVALID_OPTION", "forRootAsync takes one of useFactory, useClass and useExisting.");
  }
  const factoryClass = useClass ?? useExisting;
  const getOptions = useFactory ?? ((factory: WebhookOptionsFactory) => factory.createWebhookOptions());
  return [
    ...(useClass ? [useClass] : []),
    { provide: WEBHOOK_MODULE_OPTIONS, useFactory: getOptions, inject: factoryClass ? [factoryClass] : inject },
    { provide: EngineLifecycle, useFactory: EngineLifecycle.create, inject: [WEBHOOK_MODULE_OPTIONS] },
  ];
}

/** Global: register it once, and inject its services anywhere. */
// biome-ignore lint/complexity/noStaticOnlyClass: Nest identifies a module by its class.
export class WebhookModule {
  static forRoot(options: WebhookModuleOptions): DynamicModule {
    // Passed as a factory, because Nest 10 serializes a module's metadata, which would include the database client.
    return WebhookModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync(options: WebhookModuleAsyncOptions): DynamicModule {
    return {
      module: WebhookModule,
      global: true,
      imports: [...(options.imports ?? []), ...createStopModules()],
      providers: [
        ...createLifecycleProviders(options),
        { provide: HOOKLANE, useFactory: ({ hooks }: EngineLifecycle) => hooks, inject: [EngineLifecycle] },
        ...SERVICES.map((Service) => ({
          provide: Service,
          useFactory: (hooks: Hooklane) => new Service(hooks),
          inject: [HOOKLANE],
        })),
        WebhookSigner,
      ],
      exports: [...SERVICES, WebhookSigner, HOOKLANE, WEBHOOK_MODULE_OPTIONS, EngineLifecycle],
    };
  }
}
