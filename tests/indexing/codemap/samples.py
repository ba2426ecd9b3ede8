"""Small applications, each in one framework's usual style."""

from indexing.codemap.build import build_map

DJANGO = {
    "manage.py": "import sys\n",
    "requirements.txt": "# Pinned\nDjango==4.2.7\ndjangorestframework>=3.14  # API\n-r other.txt\npsycopg[binary]\n",
    "site/__init__.py": "",
    "site/urls.py": """from django.contrib import admin
from django.urls import include, path
urlpatterns = [
    path("admin/", admin.site.urls),
    path("shop/", include("shop.urls")),
    path("accounts/", include("allauth.urls")),
]
""",
    "shop/__init__.py": '"""Selling things."""\n',
    "shop/base.py": """from django.db import models
class Stamped(models.Model):
    created = models.DateTimeField()
    class Meta:
        abstract = True
""",
    "shop/models.py": """from django import forms
from django.contrib.auth.base_user import AbstractBaseUser
from django.db import models
from .base import Stamped

class Customer(AbstractBaseUser):
    pass

class Order(Stamped):
    customer = models.ForeignKey(Customer, models.CASCADE)
    total: int = models.IntegerField()
    objects = models.Manager()
    class Meta(Stamped.Meta):
        db_table = "orders"

class LateOrder(Order):
    class Meta:
        proxy = True

class Age(models.Func):
    output_field = models.IntegerField()

class OrderForm(forms.Form):
    note = forms.CharField()
""",
    "shop/urls.py": """from django.urls import include, path, re_path
from rest_framework.routers import DefaultRouter
from shop import views
router = DefaultRouter()
router.register("orders", views.OrderViewSet)
urlpatterns = [
    path("", views.Home.as_view()),
    re_path(r"^year/(?P<year>[0-9]{4})/$", login_required(views.year)),
    path("cart/", include([path("<int:id>", views.cart)])),
    path("api/", include(router.urls)),
    # path("old/", views.old),
]
""",
    "shop/views.py": "from shop.models import Order\ndef cart(request): ...\ndef _private(): ...\n",
}

FASTAPI = {
    "pyproject.toml": """[project]
requires-python = ">=3.12"
dependencies = [
  "fastapi>=0.110",
  "SQLAlchemy==2.0.30",
  "pydantic",
]
[dependency-groups]
test = ["pytest", {include-group = "lint"}]
""",
    "app/__init__.py": "",
    "app/main.py": """from fastapi import FastAPI
from app.api import api_router
app = FastAPI()
app.include_router(api_router, prefix=settings.API)
@app.get("/health")
def health[T](): ...
@mock.patch("os.getcwd")
def patched(): ...
""",
    "app/api/__init__.py": """from fastapi import APIRouter
from . import items
api_router = APIRouter(prefix="/v1")
api_router.include_router(items.router)
""",
    "app/api/items.py": """router = APIRouter(prefix="/items")
@router.post("")
async def create(): ...
@router.api_route(
    path="/{id}", methods=["PUT", "PATCH"])
async def change(): ...
""",
    "app/tables.py": """class Base(DeclarativeBase): ...
class Stamps:
    created = Column(DateTime)
class Item(Stamps, Base):
    __tablename__ = "items"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    owner_id = mapped_column(ForeignKey("users.id"))
    owner: Mapped["User"] = relationship()
tags = Table("tags", Base.metadata, Column("item_id", ForeignKey("items.id")), Column("tag", String))
class HeroBase(SQLModel):
    name: str
class Hero(HeroBase, table=True):
    team_id: int = Field(foreign_key="team.id")
class Answer(BaseModel):
    text: str
""",
}

FLASK = {
    "blog/__init__.py": """def create_app():
    app = Flask(__name__)
    from blog.auth import bp as auth
    from blog import posts
    app.register_blueprint(auth, url_prefix="/account")
    app.register_blueprint(posts.bp)
    app.add_url_rule("/", view_func=index)
""",
    "blog/auth/__init__.py": 'bp = Blueprint("auth", __name__, url_prefix="/auth")\n',
    "blog/auth/routes.py": 'from blog.auth import bp\n@bp.route("/login", methods=("GET", "POST"))\ndef login(): ...\n',
    "blog/posts.py": """bp = Blueprint("posts", __name__, url_prefix="/posts")
@bp.route("/<int:id>")
def show(id): ...
class Post(db.Model):
    id = db.Column(db.Integer)
""",
}

JAVA = "src/main/java/com/acme/shop"
SPRING = {
    "pom.xml": """<project xmlns="http://maven.apache.org/POM/4.0.0">
<parent><artifactId>spring-boot-starter-parent</artifactId><version>3.2.1</version></parent>
<properties><java.version>21</java.version><map.version>1.5.5</map.version></properties>
<dependencies>
<dependency><artifactId>spring-boot-starter-validation</artifactId></dependency>
<dependency><artifactId>mapstruct</artifactId><version>${map.version}</version></dependency>
</dependencies></project>""",
    f"{JAVA}/Stored.java": "@MappedSuperclass class Stored { @Id Long id; }",
    f"{JAVA}/Order.java": """@Entity
@Table(indexes = @Index(name = "by_total", columnList = "total"), name = "orders")
public class Order extends Stored {
  private static final long serialVersionUID = 1;
  @Transient int cached;
  int total, tax;
  @OneToMany(mappedBy = "order") List<Line> lines;
}""",
    f"{JAVA}/OrderController.java": """@RestController @RequestMapping(Paths.API + "/orders")
class OrderController {
  @GetMapping(produces = "application/json") List<Order> list() {}
  @GetMapping({"/{id}", "/by-id/{id}"}) Order one(Long id) {}
  @RequestMapping(method = RequestMethod.DELETE, value = "/{id}") void remove() {}
}""",
    f"{JAVA}/Stock.java": '@FeignClient("stock") interface Stock { @GetMapping("/stock") int left(); }',
    "src/main/kotlin/Pets.kt": """package pets

@Entity
@Table(name = "pets")
class Pet(@Id val id: Long, @ManyToOne var owner: Owner?) : Stored() {
    var name: String = ""
}

@RestController
@RequestMapping("/pets")
class PetController(private val pets: Pets) {
    @PostMapping("/{id}")
    fun rename(id: Long) = pets.rename(id)
}
""",
}

EXPRESS = {
    "package.json": """{"scripts": {"test": "vitest run"},
"dependencies": {"express": "^4.18.2",
"zod": "3.22.0", "left-pad": "git+https://user:password@example.com/pad.git"}}""",
    "src/app.js": """const express = require("express");
const { orderRouter } = require("./orders");
const app = express();
app.use("/static", serveFiles);
app.use("/api/users", authenticate, require("./users"));
app.use("/api/orders", orderRouter);
app.get("/health", (request, response) => response.send(cache.get("/health", 1)));
app.get("env");
""",
    "src/users.js": """const users = require("express").Router();
users.get("/", list);
users.route("/:id")
  .put(check, controller.replace)
  .delete(remove);
module.exports = users;
""",
    "src/orders.ts": """import { Router } from "express";
export const orderRouter: Router = Router();
orderRouter.post(["/new", "/create"], create);
""",
    "prisma/schema.prisma": """// model Old { id Int }

model User {
  id    Int    @id // The key.
  meta  Json   @default("{}")

  posts Post[]
  @@map("users")
}
model Post {
  author User @relation(fields: [authorId], references: [id])
}
enum Role {
  ADMIN
}
""",
    "prisma/migrations/1_start/migration.sql": 'CREATE TABLE "users" (id int);',
}

REACT = {
    "web/src/Cart.tsx": """export const Cart = memo(({ items, onPay = noop, ...rest }: Props) => {
  const [open] = useState(false);
  const total = useTotal(items);
  return <ul>{total}</ul>;
});
const LIMIT = 3;
""",
    "web/src/hooks.ts": """export function useTotal(id: number) {
  useEffect(() => { fetch(`/api/carts/${id}`); });
}
export const pay = () => fetch("/api/pay", { method: "POST" });
export const drop = (id) => api.delete<Cart>("/api/carts/" + id);
const size = sizes.get("/large");
""",
    "web/src/Old.jsx": "export default class Old extends React.Component { render() { return <p/>; } }",
    "web/src/Page/index.jsx": "export default ({ title }) => <h1>{title}</h1>;",
}

SQL = {
    "db/V1__start.sql": """-- CREATE TABLE commented (id int);
CREATE TABLE IF NOT EXISTS public."users" (
  id serial PRIMARY KEY, price numeric(10, 2) DEFAULT ';', nick text, key varchar(9), old int,
  CONSTRAINT positive CHECK (price > 0), KEY by_nick (nick)
);
create table scratch (id int);
create table `carts` (id int, user_id int, foreign key (user_id) references users (id));
""",
    "db/V2__rename.sql": "ALTER TABLE users RENAME COLUMN nick TO name; ALTER TABLE carts RENAME TO baskets;",
    "db/V10__tidy.sql": """ALTER TABLE baskets ADD COLUMN note text, ADD CONSTRAINT one UNIQUE (id);
ALTER TABLE users DROP COLUMN old; DROP TABLE IF EXISTS scratch CASCADE;
-- +goose Down
DROP TABLE baskets;
""",
    "db/V10__tidy.down.sql": "DROP TABLE users;",
}

EVERYTHING = DJANGO | FASTAPI | FLASK | SPRING | EXPRESS | REACT | SQL


def map_of(files):
    return build_map({path: text.encode() if isinstance(text, str) else text for path, text in files.items()})
